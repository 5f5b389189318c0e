
.deploy:
  extends: .on-release
  stage: deploy
  environment: { name: release-gate, action: verify }
  variables: { GIT_DEPTH: "1" }
  script:
    # EDIT: your own command after `--`. It is not given the key.
    - release-gate deploy "$TAG" --to "$TO" --artifact dist --trust "${RELEASE_GATE_TRUST:?}" -- ./deploy "$TO"

%deploy jobs%
