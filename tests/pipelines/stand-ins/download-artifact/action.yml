# Like actions/download-artifact, it gives each artifact a folder only if there are several.
name: download-artifact
description: A stand-in.
inputs:
  name: { description: x, default: "" }
  pattern: { description: x, default: "*" }
  path: { description: x, required: true }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        WANTED: ${{ inputs.name || inputs.pattern }}
        FOLDER: ${{ inputs.path }}
      run: |
        found=("$ARTIFACT_STORE"/$WANTED)
        [ "${#found[@]}" != 1 ] || found=("${found[0]}/")
        rsync --recursive --mkpath "${found[@]}" "$FOLDER/"
