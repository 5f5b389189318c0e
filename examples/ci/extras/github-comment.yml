# One comment on the pull request, and a commit status. Add this step to the job `preview`, give that job
# `pull-requests: write` and `statuses: write`, and copy report.sh to .github/scripts/.
# Dependabot's token gets those rights too. A fork's never does.
if: ${{ !cancelled() }}
env:
  TOKEN: ${{ github.token }}
  NUMBER: ${{ github.event.pull_request.number }}
  COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
  VERDICT: ${{ steps.gate.outputs.verdict }}
  DESCRIPTION: ${{ steps.gate.outputs.description }}
  REPORT: ${{ steps.gate.outputs.report }}
run: bash .github/scripts/report.sh
