# A pull request gets a preview, and each push a signed decision. To release, start this by hand with the tag's name.
# If a job fails for want of a sign-off, sign in your own clone, run `release-gate sync`, and run the failed jobs again.
name: release-gate

on:
  pull_request:
  merge_group:
  push:
    branches: [%branch%]
  workflow_dispatch:
    inputs:
      tag: { description: The release tag to make, required: true }

permissions: { contents: read }
defaults: { run: { shell: bash } }
env:
  TAG: ${{ inputs.tag }}

jobs:
  # The project's own code runs apart from the key, and from any token that can write.
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        leg: %legs%
    env:
      LEG: ${{ matrix.leg }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: ./.github/actions/release-gate-install
      # A failure is for the gate to judge.
      - run: |
          %install%
          %test%
          [ -z "${failed:-}" ] || echo "::warning::The tests failed."
          release-gate pack%all projects% "$RUNNER_TEMP/pack" --name "$LEG" || [ $? = 3 ]
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: "pack-${{ matrix.leg }}", path: "${{ runner.temp }}/pack", overwrite: true }

  build:
    if: github.event_name == 'push' || inputs.tag
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      # EDIT, if you ship more than the sources: write the files to ship into dist/.
      - run: mkdir -p dist && git archive --output dist/source.tar HEAD
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: dist, path: dist, overwrite: true }

  # Make this the required check. GitHub takes a skipped job for a pass, so it runs even after a cancel.
  preview:
    needs: test
    if: always() && (github.event_name == 'pull_request' || github.event_name == 'merge_group')
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: true }
      - uses: ./.github/actions/release-gate-install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: pack-*, path: "${{ runner.temp }}/packs" }
      # A pull request is checked out as a merge, whose first parent is the branch that it goes into.
      - id: gate
        env:
          SINCE: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}
        run: |
          release-gate sync --fetch --recent
          echo '[]' | install -D -m 644 /dev/stdin %reviews%
          release-gate check%all projects% --dry-run --since "$SINCE" --pack "$RUNNER_TEMP/packs"

  decide:
    needs: [test, build]
    # A test job that was lost must be on record too.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    environment: release-gate
    permissions:
      contents: write # to push the record
      pull-requests: read%if reviews%
    outputs:
      verdict: ${{ steps.gate.outputs.verdict }}
      record: ${{ steps.gate.outputs.record }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: true }
      - uses: ./.github/actions/release-gate-install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: pack-*, path: "${{ runner.temp }}/packs" }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { name: dist, path: "${{ runner.temp }}/dist" }
      - id: gate
        env:
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_KEY }}
          GH_TOKEN: ${{ github.token }}%if reviews%
        run: |
          release-gate sync --fetch --recent
          git fetch --quiet origin '+refs/pull/*/head:refs/remotes/pull/*'%if reviews%
          base=$(git merge-base HEAD "$(release-gate plan --format json | jq --raw-output '.since // "HEAD"')")%if reviews%
          gh pr list --state merged --search "merged:>=$(git log -1 --format=%cI "$base")" --limit 1000 --json number --jq '.[].number' |%if reviews%
            xargs -r -n 1 gh pr view --json number,title,author,headRefName,headRefOid,mergeCommit,mergedAt,commits,reviews |%if reviews%
            jq --slurp . | install -D -m 644 /dev/stdin %reviews%
          release-gate check --pack "$RUNNER_TEMP/packs" --artifact "$RUNNER_TEMP/dist" --fail-on never ${TAG:+--as "$TAG"}%if one project%
          if [ -n "$TAG" ]; then%if projects%
            release-gate check --pack "$RUNNER_TEMP/packs" --artifact "$RUNNER_TEMP/dist" --fail-on never --as "$TAG"%if projects%
          else%if projects%
            release-gate check --pack "$RUNNER_TEMP/packs" --all-projects --fail-on no-go || code=$?%if projects%
          fi%if projects%
          release-gate sync --recent
          # In a release, it is the job `tag` that fails. A push fails only on a no-go that nobody has overridden.%if one project%
          [ -n "$TAG" ] || release-gate status || [ $? = 3 ]%if one project%
          exit "${code:-0}"%if projects%

  tag:
    needs: decide
    if: ${{ !cancelled() && inputs.tag && needs.decide.result == 'success' }}
    runs-on: ubuntu-latest
    environment: release-gate
    permissions: { contents: write }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: true, ssh-key: "${{ secrets.RELEASE_TAG_KEY }}" }
      - uses: ./.github/actions/release-gate-install
      - env:
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_KEY }}
        run: release-gate tag --push -- "$TAG"
