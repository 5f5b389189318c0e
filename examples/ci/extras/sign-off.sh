#!/usr/bin/env bash
# Signs the decision $RECORD for the reviewer who let this job into the environment $ENVIRONMENT.
# $ACTION is approve or override, and $RELEASE_GATE_KEY is a delegate's key.
set -euo pipefail

if [ -z "$RELEASE_GATE_KEY" ]; then
    echo "::notice::$ENVIRONMENT has no delegate's key. Sign in your own clone, then run the failed jobs again."
    exit 0
fi

# The list of reviews does not say which attempt each was for. An earlier one may have been about another decision.
if [ "$GITHUB_RUN_ATTEMPT" != 1 ]; then
    echo "::error::A sign-off is taken only in a run's first attempt. Start a new run, or sign in your own clone."
    exit 1
fi

run=repos/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
reviews=$(curl --fail --silent --show-error --header "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/$run/approvals" |
    jq --arg name "$ENVIRONMENT" \
        'map(select(.state == "approved" and any(.environments[]; (.name | ascii_downcase) == $name)))')

# An administrator who bypasses the reviewers has approved nothing.
if [ "$(jq 'map(.user.login) | unique | length' <<<"$reviews")" != 1 ]; then
    echo "::error::Exactly one person must have approved $ENVIRONMENT in this run. Give it required reviewers, and start a new run."
    exit 1
fi
name=$(jq --raw-output '.[0].user.login' <<<"$reviews")
comment=$(jq --raw-output 'map(.comment // "") | unique | join(" ")' <<<"$reviews")

release-gate sync --fetch --recent
release-gate "$ACTION" --yes --for="$name" --decision="$RECORD" --reason="$comment (Reviewed in run $GITHUB_RUN_ID.)"
release-gate sync --recent
