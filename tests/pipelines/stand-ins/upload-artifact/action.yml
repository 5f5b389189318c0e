# Like actions/upload-artifact, it loses file times, modes and, unless asked, hidden files.
name: upload-artifact
description: A stand-in.
inputs:
  name: { description: x, required: true }
  path: { description: x, required: true }
  include-hidden-files: { description: x, default: "false" }
  overwrite: { description: x, default: "false" }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
        HIDDEN: ${{ inputs.include-hidden-files }}
      run: |
        [ "$HIDDEN" = true ] || filter=(--exclude '.*')
        rsync --recursive --delete --mkpath --chmod=F644 "${filter[@]}" "$FOLDER/" "$ARTIFACT_STORE/$NAME/"
