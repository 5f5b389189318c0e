# Put a copy of release-gate's packaging/install.sh beside this file, and fill in the three defaults.
name: Install release-gate
description: Put a prebuilt release-gate on the PATH, if its hash is the pinned one.

inputs:
  base:
    description: The address under which each release has a folder, such as v0.2.0.
    default: https://example.com/release-gate
  version:
    description: The version to install.
    default: 0.0.0
  pin:
    description: The SHA-256 of that release's SHA256SUMS.
    default: ""

runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        VERSION: ${{ inputs.version }}
        PIN: ${{ inputs.pin }}
      # Only the pinned files are in that folder.
      run: | # zizmor: ignore[github-env]
        export RELEASE_GATE_DIR=$RUNNER_TEMP/release-gate-bin
        sh "$GITHUB_ACTION_PATH/install.sh" "$BASE" "$VERSION" "$PIN"
        echo "$RELEASE_GATE_DIR" >> "$GITHUB_PATH"
