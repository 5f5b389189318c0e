# Fetches as actions/checkout does: no records, and no tags or history unless asked.
name: checkout
description: A stand-in.
inputs:
  fetch-depth: { description: x, default: "1" }
  persist-credentials: { description: x, default: "true" }
  ssh-key: { description: x, default: "" }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        DEPTH: ${{ inputs.fetch-depth }}
        PERSIST: ${{ inputs.persist-credentials }}
        TOKEN: ${{ github.token }}
      run: |
        git init --quiet
        git remote add origin "$FORGE/$GITHUB_REPOSITORY"
        git config http.extraHeader "Authorization: Bearer $TOKEN"
        if [ "$DEPTH" = 0 ]; then
          git fetch --quiet origin '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*' "$FETCH_REF"
        else
          git fetch --quiet --no-tags --depth "$DEPTH" origin "$FETCH_REF"
        fi
        case "$GITHUB_REF" in
          refs/heads/*) git checkout --quiet -B "${GITHUB_REF#refs/heads/}" "$COMMIT_TO_CHECK_OUT" ;;
          *) git checkout --quiet --detach "$COMMIT_TO_CHECK_OUT" ;;
        esac
        [ "$PERSIST" = true ] || git config --unset http.extraHeader
