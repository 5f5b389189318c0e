# A merge request gets a preview, and each push a signed decision. To release, run a pipeline with the tag's name.
# If a job fails for want of a sign-off, sign in your own clone, run `release-gate sync`, and retry it.
spec:
  inputs:
    tag: { description: The release tag to make, default: "", regex: "^[A-Za-z0-9_.+@/-]*$" }
---
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [test, decide, tag, deploy]

variables:
  TAG: "$[[ inputs.tag ]]"
  GIT_DEPTH: "0"
  # A reused working folder would keep tags and records from other pipelines.
  GIT_STRATEGY: clone

default:
  image: buildpack-deps:scm
  before_script:
    # EDIT: where your copy of the archive lies, and its SHA-256. They are no variables, so nobody can set others.
    - archive=https://example.com/release-gate-%version%-x86_64-unknown-linux-musl.tar.gz
    - sha256=""
    - tools=$(mktemp -d)
    - curl --fail --silent --show-error --location --output "$tools/archive" "$archive"
    - echo "$sha256  $tools/archive" | sha256sum -c
    - tar -xzf "$tools/archive" -C "$tools"
    - export PATH="$tools:$PATH"

.on-default-branch:
  rules:
    - if: $CI_PIPELINE_SOURCE != "merge_request_event"

.on-release:
  rules:
    - if: $TAG != "" && $CI_PIPELINE_SOURCE != "merge_request_event"

# The project's own code runs apart from the key.
test:
  stage: test
  image: %image%
  parallel:
    matrix:
      - LEG: %legs%
  script:
    - |
      %install%
      %test%
      release-gate pack%all projects% "packs/$LEG"
      exit "${failed:-0}"
  # It is for the gate to judge a leg that failed, or was lost.
  allow_failure: true
  artifacts: { when: always, paths: [packs] }

build:
  extends: .on-default-branch
  stage: test
  script:
    # EDIT, if you ship more than the sources: write the files to ship into dist/.
    - mkdir -p dist && git archive --output dist/source.tar HEAD
  artifacts: { paths: [dist] }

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
    - echo '[]' | install -D -m 644 /dev/stdin %reviews%
    # Only a pipeline on the merged result has the first of these, which is the merge's first parent.
    - since=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - release-gate check%all projects% --dry-run --pack packs --since "$since" --output-dir decision
  artifacts: { when: always, expose_as: release decision, paths: [decision/release-decision.md] }

decide:
  extends: .on-default-branch
  stage: decide
  environment: { name: release-gate, action: verify }
  script:
    - release-gate sync --fetch --recent
    - |%if reviews%
      command -v jq || { apt-get update && apt-get install --yes jq; }%if reviews%
      git fetch --quiet origin '+refs/merge-requests/*/head:refs/remotes/pull/*'%if reviews%
      base=$(git merge-base HEAD "$(release-gate plan --format json | jq --raw-output '.since // "HEAD"')")%if reviews%
      api() { curl --fail --silent --show-error --header "PRIVATE-TOKEN: $REVIEWS_TOKEN" "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests$1"; }%if reviews%
      query="state=merged&per_page=100&updated_after=$(TZ=UTC git log -1 --date=format-local:%FT%TZ --format=%cd "$base")"%if reviews%
      for page in $(seq 100); do%if reviews%
        numbers=$(api "?$query&page=$page" | jq '.[].iid')%if reviews%
        [ -n "$numbers" ] || break%if reviews%
        for number in $numbers; do%if reviews%
          for part in "" /approvals "/versions?per_page=100" "/commits?per_page=100"; do api "/$number$part"; done |%if reviews%
            jq --slurp '.[0] + {approvals: .[1], versions: .[2], commits: .[3]}'%if reviews%
        done%if reviews%
      done | jq --slurp . | install -D -m 644 /dev/stdin %reviews%
    - release-gate check --pack packs --artifact dist --output-dir decision --fail-on never ${TAG:+--as "$TAG"}%if one project%
    - |%if projects%
      if [ -n "$TAG" ]; then%if projects%
        release-gate check --pack packs --artifact dist --output-dir decision --fail-on never --as "$TAG"%if projects%
      else%if projects%
        release-gate check --pack packs --all-projects --output-dir decision --fail-on no-go || code=$?%if projects%
      fi%if projects%
    - release-gate sync --recent
    # In a release, it is the job `tag` that fails. A push fails only on a no-go that nobody has overridden.%if one project%
    - test -n "$TAG" || release-gate status || test $? = 3%if one project%
    - exit "${code:-0}"%if projects%
  artifacts: { when: always, paths: [decision] }

tag:
  extends: .on-release
  stage: tag
  environment: { name: release-gate, action: verify }
  script:
    - release-gate tag --push -- "$TAG"
