# Copy this file to .gitlab-ci.yml, and release-gate's packaging/install.sh to .gitlab/install.sh.
# docs/ci.md lists the settings that it needs.
# To release, run a pipeline on the default branch with the variable RELEASE_TAG.

workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [test, decide, tag, deploy]

variables:
  # Where each release has its folder, which version to install, and the SHA-256 of its SHA256SUMS.
  RELEASE_GATE_BASE: https://example.com/release-gate
  RELEASE_GATE_VERSION: 0.0.0
  RELEASE_GATE_PIN: ""
  GIT_DEPTH: "0"
  # A reused working folder would keep tags and records from other pipelines.
  GIT_STRATEGY: clone

default:
  # Any image with git, curl and tar.
  image: buildpack-deps:scm
  before_script:
    - export RELEASE_GATE_DIR="$(mktemp -d)"
    - export PATH="$RELEASE_GATE_DIR:$PATH"
    - sh .gitlab/install.sh "$RELEASE_GATE_BASE" "$RELEASE_GATE_VERSION" "$RELEASE_GATE_PIN"

.on-release:
  rules:
    - if: $RELEASE_TAG && $CI_PIPELINE_SOURCE != "merge_request_event"

# The project's own code runs only in this stage and in `deploy`, which get no key.
test:
  stage: test
  parallel:
    # List the same names in the criteria's `inputs.packs`, so that a lost leg is missed.
    matrix:
      - LEG: [unit, integration]
  script:
    # Put your own command here. `run` records its exit status, so the gate sees a failed run.
    - release-gate run --name tests --output reports/run.xml -- ./run-tests "$LEG" || failed=1
    # A pack holds every report that the criteria name, wherever it was written.
    - release-gate pack "packs/$LEG"
    - exit "${failed:-0}"
  # It is for the gate to judge a leg that failed, or was lost.
  allow_failure: true
  artifacts:
    when: always
    paths: [packs]

build:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event"
  script:
    # Put your own command here. It writes the files to ship into dist/.
    - ./build
  artifacts:
    paths: [dist]

# It has no key, so it is safe for forks.
preview:
  stage: decide
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # A fork has no copy of the records.
    - remote=origin
    - if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then remote=$CI_MERGE_REQUEST_PROJECT_URL.git; fi
    - release-gate sync --fetch "$remote"
    # Only a pipeline on the merged result has the first of these, which is the merge's first parent.
    - since=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - release-gate check --dry-run --pack packs --since "$since" --output-dir decision
  artifacts:
    when: always
    expose_as: release decision
    paths: [decision/release-decision.md]

decide:
  stage: decide
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event"
  environment: { name: release-gate, action: verify }
  script:
    - release-gate sync --fetch --recent
    - |
      set --
      for file in dist/*; do
        set -- "$@" --artifact "$file"
      done
      # In a release, it is the job `tag` that fails, and that is retried after a sign-off.
      code=0
      release-gate check --pack packs --output-dir decision ${RELEASE_TAG:+--fail-on never} "$@" || code=$?
      # A no-go is a record too.
      release-gate sync --recent
      exit "$code"
  # A decision that needs a person shows as a warning.
  allow_failure:
    exit_codes: 3
  artifacts:
    when: always
    paths: [decision]

# Press `approve` or `override`, with the variable REASON if you like, and then retry `tag`.
.sign-off:
  stage: tag
  rules:
    - if: $RELEASE_TAG && $CI_PIPELINE_SOURCE != "merge_request_event"
      when: manual
      allow_failure: true
  environment: { name: release-$CI_JOB_NAME, action: verify }
  script:
    - release-gate sync --fetch --recent
    # Only the decision of this pipeline, which the person has read.
    - record=$(sed -n 's/^  "record". "\(.*\)",$/\1/p' decision/release-decision.json)
    - release-gate "$CI_JOB_NAME" --yes --for="$GITLAB_USER_LOGIN" --decision="$record"
      --reason="${REASON:-} (Reviewed in pipeline $CI_PIPELINE_ID.)"
    - release-gate sync --recent

approve:
  extends: .sign-off

override:
  extends: .sign-off

# It goes by the records alone, so a sign-off from someone's own clone counts as well.
tag:
  stage: tag
  extends: .on-release
  environment: { name: release-gate, action: verify }
  script:
    - release-gate tag --push -- "$RELEASE_TAG"

deploy:
  stage: deploy
  extends: .on-release
  variables:
    GIT_DEPTH: "1"
  script:
    - release-gate sync --fetch --for "$RELEASE_TAG"
    - for file in dist/*; do release-gate verify --artifact "$file" -- "$RELEASE_TAG" || exit; done
    # Put your own command here.
    - ./deploy
