#!/usr/bin/env bash
# Prints a Gitea repository's merged pull requests, for `inputs.reviews`.
#
#   TOKEN=... gitea-reviews.sh https://gitea.example.com/api/v1/repos/OWNER/NAME > reports/reviews.json
set -euo pipefail
shopt -s inherit_errexit
repository=$1

# Prints each item of every page. The address ends in ? or &.
items() {
    local page found
    for page in $(seq 1000); do
        found=$(curl --fail --silent --show-error --header "Authorization: Bearer $TOKEN" "$repository/${1}page=$page" |
            jq --compact-output '.[]?')
        [ -n "$found" ] || break
        printf '%s\n' "$found"
    done
}

git fetch --quiet origin '+refs/pull/*/head:refs/remotes/pull/*'
items 'pulls?state=closed&' | jq --compact-output 'select(.merged)' | while read -r pull; do
    number=$(jq .number <<<"$pull")
    {
        printf '%s\n' "$pull"
        items "pulls/$number/reviews?" | jq --slurp .
        items "pulls/$number/commits?stat=false&files=false&" | jq --slurp .
    } | jq --slurp '.[0] + {reviews: .[1], commits: .[2]}'
done | jq --slurp .
