# A button for people who have no terminal. In a private repository it takes GitHub Enterprise.
# Add this job to the workflow, make `tag` need it too, and copy sign-off.sh to .github/scripts/.
# Give both environments required reviewers, and do not let administrators bypass them.
sign-off:
  needs: decide
  if: >-
    !cancelled() && inputs.tag && needs.decide.result == 'success'
    && (needs.decide.outputs.verdict == 'needs-person' || needs.decide.outputs.verdict == 'no-go')
  runs-on: ubuntu-latest
  environment: ${{ needs.decide.outputs.verdict == 'no-go' && 'release-override' || 'release-approve' }}
  permissions: { actions: read, contents: write }
  steps:
    - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      with: { fetch-depth: 0, persist-credentials: true }
    - uses: ./.github/actions/release-gate-install
    - env:
        TOKEN: ${{ github.token }}
        RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_DELEGATE_KEY }}
        RECORD: ${{ needs.decide.outputs.record }}
        ACTION: ${{ needs.decide.outputs.verdict == 'no-go' && 'override' || 'approve' }}
      run: ENVIRONMENT=release-$ACTION bash .github/scripts/sign-off.sh
