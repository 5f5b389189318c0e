#!/usr/bin/env bash
# Sets the commit status on $COMMIT, and keeps one comment up to date on pull request $NUMBER, if
# there is one. $VERDICT, $DESCRIPTION and $REPORT are the outputs of `check`.
set -euo pipefail

readonly MARK='<!-- release-gate -->'
readonly PAGE_SIZE=100
repository=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY
run=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID

api() {
    curl --silent --show-error --header "Authorization: Bearer $TOKEN" --header 'Content-Type: application/json' "$@"
}

# Prints the HTTP status.
post_status() {
    local state=error
    case "$VERDICT" in
    go | go-with-conditions) state=success ;;
    no-go | needs-person) state=failure ;;
    esac
    jq --null-input --arg state "$state" --arg text "${DESCRIPTION:-no verdict}" --arg run "$run" \
        '{context: "release-gate", state: $state, description: $text, target_url: $run}' |
        api --data-binary @- --output /dev/null --write-out '%{http_code}' "$repository/statuses/$COMMIT"
}

# Anyone can write the mark, so the author must be this token. A workflow's token may not ask who it is.
find_comment() {
    local author page comments
    author=$(api "$GITHUB_API_URL/user" | jq --raw-output '.login // "github-actions[bot]"')
    for page in $(seq 30); do
        comments=$(api --fail "$repository/issues/$NUMBER/comments?per_page=$PAGE_SIZE&page=$page") || return
        jq --arg author "$author" --arg mark "$MARK" \
            '.[] | select(.user.login == $author and (.body | startswith($mark))) | .id' <<<"$comments"
        [ "$(jq length <<<"$comments")" = "$PAGE_SIZE" ] || break
    done
}

post_comment() {
    local found method=POST address=$repository/issues/$NUMBER/comments
    found=$(find_comment)
    if [ -n "$found" ]; then
        method=PATCH address=$repository/issues/comments/${found%%$'\n'*}
    fi
    jq --null-input --rawfile report "${REPORT:-/dev/null}" --arg mark "$MARK" --arg run "$run" \
        '(if $report == "" then "There is no verdict: the check did not finish." else $report end) as $text
         | {body: "\($mark)\n\($text)\n\n[The whole report](\($run))"}' |
        api --fail --request "$method" --data-binary @- --output /dev/null "$address"
}

answer=$(post_status)
case "$answer" in
2??) [ -z "$NUMBER" ] || post_comment ;;
403 | 404) echo "::notice::This token cannot write, as for a fork. The verdict is in the job's summary." ;;
*)
    echo "::error::Setting the commit status failed with HTTP status $answer."
    exit 1
    ;;
esac
