# Does this pull request make things worse? It has no key, so it is safe for forks.
name: Pull request

on: pull_request

permissions:
  contents: read
  statuses: write

jobs:
  preview:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - name: Install release-gate
        env:
          SOURCE: ${{ vars.RELEASE_GATE_SOURCE }}
        run: cargo install --locked --git "$SOURCE" release-gate

      # Put your own command here. `run` records its exit status, so the gate sees a failed run.
      - name: Test
        continue-on-error: true
        run: release-gate run --name tests --output reports/run.xml -- ./run-tests

      - id: gate
        uses: ./.github/actions/release-gate
        with:
          since: origin/${{ github.base_ref }}

      # A fork's token cannot write, so there the job's own result is the signal.
      - name: Post the commit status
        if: >-
          !cancelled() && github.event.pull_request.head.repo.full_name == github.repository
          && github.actor != 'dependabot[bot]'
        env:
          GH_TOKEN: ${{ github.token }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
          VERDICT: ${{ steps.gate.outputs.verdict }}
          DESCRIPTION: ${{ steps.gate.outputs.description }}
        run: |
          case "$VERDICT" in
            go | go-with-conditions) state=success ;;
            no-go | needs-person) state=failure ;;
            *) state=error ;;
          esac
          gh api "repos/$GITHUB_REPOSITORY/statuses/$HEAD_SHA" --silent \
            -f context=release-gate -f state="$state" -f description="${DESCRIPTION:-no verdict}" \
            -f target_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
