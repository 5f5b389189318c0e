#!/bin/sh
# For any CI. Run it after the tests, even if they failed:
#
#   release.sh          decide; with RELEASE_GATE_KEY set, also record and push the record
#   release.sh v2.4.0   the same, then tag
#
# It exits with 3 while a sign-off is missing. Run it again, on the same reports, once there is one.
set -eu

release-gate sync --fetch

status=0
release-gate check || status=$?
if [ -n "${RELEASE_GATE_KEY:-}" ]; then
    # A no-go is a record too.
    release-gate sync
fi
if [ $# -eq 0 ] || [ "$status" -eq 2 ]; then
    exit "$status"
fi

release-gate status
release-gate tag "$1"
release-gate sync
git push origin "refs/tags/$1"
