
# Buttons for people who have no terminal. Add these jobs to .gitlab-ci.yml. Press one, and then retry `tag`.
# Scope a delegate's key, as RELEASE_GATE_KEY, to the environments release-approve and release-override.
# Pipeline variables must stay refused, or whoever presses could set another's name.
.sign-off:
  stage: tag
  rules:
    - if: $TAG != "" && $CI_PIPELINE_SOURCE != "merge_request_event"
      when: manual
      allow_failure: true
  environment: { name: release-$CI_JOB_NAME, action: verify }
  script:
    - release-gate sync --fetch --recent
    # Only the decision of this pipeline, which the person has read.
    - record=$(sed -n 's/^  "record". "\(.*\)",$/\1/p' decision/release-decision.json)
    - release-gate "$CI_JOB_NAME" --yes --for="$GITLAB_USER_LOGIN" --decision="$record"
      --reason="Reviewed in pipeline $CI_PIPELINE_ID."
    - release-gate sync --recent

approve: { extends: .sign-off }
override: { extends: .sign-off }
