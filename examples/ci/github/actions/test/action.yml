name: Test
description: Run one leg of the tests, and upload its reports as a pack. It needs release-gate on the PATH.

inputs:
  leg:
    description: The name of this leg of the matrix.
    required: true

runs:
  using: composite
  steps:
    # Put your own command here. `run` records its exit status, so the gate sees a failed run.
    - name: Test
      continue-on-error: true
      shell: bash
      env:
        LEG: ${{ inputs.leg }}
      run: release-gate run --name tests --output reports/run.xml -- ./run-tests "$LEG"

    # A pack holds every report that the criteria name, wherever it was written. Exit code 3 is for the gate to judge.
    - name: Pack the reports
      shell: bash
      env:
        LEG: ${{ inputs.leg }}
      run: release-gate pack "$RUNNER_TEMP/pack" --name "$LEG" || [ $? = 3 ]

    - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      with:
        name: pack-${{ inputs.leg }}
        path: ${{ runner.temp }}/pack
        overwrite: true
