# It needs release-gate on the PATH, the reports or their packs in place, and a checkout that can fetch.
name: release-gate
description: Decide whether this commit may ship. With a key, record the decision and push the record.

inputs:
  key:
    description: The text of a private key that has the role `decide`. Without it, the check is a preview.
    default: ""
  since:
    description: The tag or commit to compare with. The default is the last release.
    default: ""
  pack:
    description: A folder of packs from `release-gate pack`. The default is the reports where they were written.
    default: ""
  artifacts:
    description: A folder of built files to bind to the decision.
    default: ""
  project:
    description: A name under .release-gate/projects.
    default: ""
  fail-on:
    description: The mildest verdict that fails the step (no-go, needs-person, conditions or never).
    default: needs-person

outputs:
  verdict:
    description: go, go-with-conditions, needs-person or no-go.
    value: ${{ steps.check.outputs.verdict }}
  blockers:
    description: How many gates stop the release.
    value: ${{ steps.check.outputs.blockers }}
  needs-person:
    description: How many gates need a person.
    value: ${{ steps.check.outputs.needs-person }}
  conditions:
    description: How many conditions come with the release.
    value: ${{ steps.check.outputs.conditions }}
  record:
    description: The id of the signed decision. It is empty for a preview.
    value: ${{ steps.check.outputs.record }}
  releasable:
    description: true if the commit may be tagged, on its verdict or because people have signed it off.
    value: ${{ steps.check.outputs.releasable }}
  report:
    description: The path of the Markdown report.
    value: ${{ steps.check.outputs.report }}
  description:
    description: One line with the verdict and the change in coverage.
    value: ${{ steps.check.outputs.description }}

runs:
  using: composite
  steps:
    - name: Fetch the history, the tags and the records
      shell: bash
      run: release-gate sync --fetch --recent

    - name: Check
      id: check
      shell: bash
      env:
        RELEASE_GATE_KEY: ${{ inputs.key }}
        SINCE: ${{ inputs.since }}
        PACK: ${{ inputs.pack }}
        ARTIFACTS: ${{ inputs.artifacts }}
        PROJECT: ${{ inputs.project }}
        FAIL_ON: ${{ inputs.fail-on }}
      run: |
        options=(--fail-on "$FAIL_ON" ${SINCE:+--since "$SINCE"} ${PACK:+--pack "$PACK"} ${PROJECT:+--project "$PROJECT"})
        for file in ${ARTIFACTS:+"$ARTIFACTS"/*}; do
          options+=(--artifact "$file")
        done
        code=0
        release-gate check "${options[@]}" || code=$?
        releasable=false
        if [ -n "$RELEASE_GATE_KEY" ]; then
          # A no-go is a record too.
          release-gate sync --recent
          if release-gate status ${PROJECT:+--project "$PROJECT"} > /dev/null; then
            releasable=true
          fi
        fi
        echo "releasable=$releasable" >> "$GITHUB_OUTPUT"
        # People have answered for this verdict, so a job that is run again must pass.
        if [ "$releasable" = true ] && [ "$FAIL_ON" != conditions ] && [ "$code" != 2 ]; then
          code=0
        fi
        exit "$code"
