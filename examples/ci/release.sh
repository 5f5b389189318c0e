#!/bin/sh
# For any CI. Run it after the tests, even if they failed:
#
#   release.sh [OPTION...]          decide; with RELEASE_GATE_KEY set, also record and push the record
#   release.sh v2.4.0 [OPTION...]   the same, then tag and push the tag
#
# The options are those of `check`, such as `--pack packs --artifact dist/shop.tar.gz`.
# It exits with 3 while an approval is missing, and with 1 on a no-go. Run it again after a sign-off.
set -eu

tag=
case "${1:--}" in
-*) ;;
*) tag=$1 && shift ;;
esac

release-gate sync --fetch --recent

code=0
release-gate check "$@" || code=$?
if [ -n "${RELEASE_GATE_KEY:-}" ]; then
    # A no-go is a record too.
    release-gate sync --recent
fi
# Without a key the check was a preview, and no tag may rest on an older decision in its place.
if [ -z "$tag" ] || [ "$code" -eq 2 ] || { [ "$code" -ne 0 ] && [ -z "${RELEASE_GATE_KEY:-}" ]; }; then
    exit "$code"
fi

release-gate status --as "$tag"
release-gate tag --push -- "$tag"
