
publish:
  extends: .on-release
  stage: deploy
  variables: { GIT_DEPTH: "1" }
  script:
    - release-gate sync --fetch --for "$TAG" --trust "${RELEASE_GATE_TRUST:?}"
    - release-gate verify --artifact dist --trust "$RELEASE_GATE_TRUST" -- "$TAG"
    # EDIT: publish the files in dist/ here.
