# Copy this file to .gitlab-ci.yml. In the project's settings:
# - Turn on "Allow Git push requests to the repository" under CI/CD, Job token permissions.
# - Add RELEASE_GATE_KEY as a protected variable with the environment scope `release-gate`,
#   so that only the jobs which decide and tag are given it.
# - Set RELEASE_GATE_SOURCE to the git address to install release-gate from.
# To release, run a pipeline on the default branch with the variable RELEASE_TAG.

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [test, decide, tag]

variables:
  GIT_DEPTH: "0"
  # A reused working folder would keep tags and records from other pipelines.
  GIT_STRATEGY: clone

default:
  image: rust:1
  before_script:
    - cargo install --locked --git "$RELEASE_GATE_SOURCE" release-gate

test:
  stage: test
  script:
    # Put your own command here. `run` records its exit status, so the gate sees a failed run.
    - release-gate run --name tests --output reports/run.xml -- ./run-tests || failed=1
    # In a matrix, give each leg its own name.
    - release-gate pack packs/test
    - exit "${failed:-0}"
  allow_failure: true
  artifacts:
    when: always
    paths: [packs]

# It has no key, so it is safe for forks. A pipeline that runs in the fork sees only its records.
preview:
  stage: decide
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - release-gate sync --fetch
    - release-gate check --dry-run --pack packs --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --output-dir decision
  artifacts:
    when: always
    expose_as: release decision
    paths: [decision/release-decision.md]

decide:
  stage: decide
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event"
  environment:
    name: release-gate
    action: verify
  script:
    - release-gate sync --fetch
    - |
      status=0
      release-gate check --pack packs --output-dir decision || status=$?
      # A no-go is a record too.
      release-gate sync
      exit "$status"
  # A decision that needs a person shows as a warning, and the pipeline goes on.
  allow_failure:
    exit_codes: 3
  artifacts:
    when: always
    paths: [decision]

# An approver runs `release-gate sync`, `approve` and `sync` in their own clone.
# If the job times out first, retry it.
tag:
  stage: tag
  rules:
    - if: $RELEASE_TAG && $CI_PIPELINE_SOURCE != "merge_request_event"
  timeout: 2h
  environment:
    name: release-gate
    action: verify
  script:
    - |
      while :; do
        release-gate sync --fetch
        status=0
        release-gate status || status=$?
        [ "$status" = 3 ] || break
        sleep 60
      done
    - release-gate tag "$RELEASE_TAG"
    - release-gate sync
    - git push origin "refs/tags/$RELEASE_TAG"
