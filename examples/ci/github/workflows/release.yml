# Records a decision for every push to main, which gives pull requests their baseline.
# Started by hand with a tag's name, it also gets any sign-off, tags and deploys.
name: Release

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      tag:
        description: The release tag to make, such as v2.4.0
        required: true
      override:
        description: If it is a no-go, ask for an override
        type: boolean
        default: false

permissions: {}

jobs:
  # The project's own code runs apart from every key, and from any token that can write.
  test:
    name: Test
    strategy:
      fail-fast: false
      # List the same names in the criteria's `inputs.packs`, so that a lost leg is missed.
      matrix:
        leg: [unit, integration]
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/install-release-gate
      - uses: ./.github/actions/test
        with:
          leg: ${{ matrix.leg }}

  build:
    name: Build
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Put your own command here. It writes the files to ship into dist/.
      - run: ./build
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: dist
          path: dist
          overwrite: true

  decide:
    name: Decide
    needs: [test, build]
    # A test job that was lost must be on record too.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    environment: release-gate
    permissions:
      contents: write # to push the record
    outputs:
      verdict: ${{ steps.gate.outputs.verdict }}
      record: ${{ steps.gate.outputs.record }}
      releasable: ${{ steps.gate.outputs.releasable }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: true
      - uses: ./.github/actions/install-release-gate
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: pack-*
          path: ${{ runner.temp }}/packs
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: ${{ runner.temp }}/dist
      - id: gate
        uses: ./.github/actions/release-gate
        with:
          key: ${{ secrets.RELEASE_GATE_KEY }}
          pack: ${{ runner.temp }}/packs
          artifacts: ${{ runner.temp }}/dist
          # In a release, it is the job `tag` that fails, and that is run again after a sign-off.
          fail-on: ${{ inputs.tag && 'never' || 'no-go' }}

  # GitHub holds this job, on no runner, until one of the environment's required reviewers approves.
  sign-off:
    name: Sign off
    needs: decide
    if: >-
      !cancelled() && inputs.tag && needs.decide.result == 'success' && needs.decide.outputs.releasable != 'true'
      && (needs.decide.outputs.verdict == 'needs-person' || inputs.override)
    runs-on: ubuntu-latest
    environment: ${{ needs.decide.outputs.verdict == 'no-go' && 'release-override' || 'release-approve' }}
    permissions:
      actions: read # to learn who approved
      contents: write # to push the record
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: true
      - uses: ./.github/actions/install-release-gate
      - name: Sign for the reviewer
        env:
          TOKEN: ${{ github.token }}
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_DELEGATE_KEY }}
          RECORD: ${{ needs.decide.outputs.record }}
          ACTION: ${{ needs.decide.outputs.verdict == 'no-go' && 'override' || 'approve' }}
        run: ENVIRONMENT=release-$ACTION bash .github/scripts/sign-off.sh

  # It goes by the records alone, so a sign-off from someone's own clone counts as well.
  tag:
    name: Tag
    needs: [decide, sign-off]
    if: ${{ !cancelled() && inputs.tag && needs.decide.result == 'success' }}
    runs-on: ubuntu-latest
    environment: release-gate
    permissions:
      contents: write # to push the tag
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: true
          # The workflow's own token cannot pass a tag ruleset, or tag once main has other workflows (GH013).
          ssh-key: ${{ secrets.RELEASE_DEPLOY_KEY }}
      - uses: ./.github/actions/install-release-gate
      - name: Tag
        env:
          TAG: ${{ inputs.tag }}
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_KEY }}
        run: release-gate tag --push -- "$TAG"

  deploy:
    name: Deploy
    needs: tag
    if: ${{ !cancelled() && needs.tag.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: true
      - uses: ./.github/actions/install-release-gate
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - name: Verify each file
        env:
          TAG: ${{ inputs.tag }}
        run: |
          release-gate sync --fetch --for "$TAG"
          for file in dist/*; do
            release-gate verify --artifact "$file" -- "$TAG"
          done
      # Put your own command here.
      - run: ./deploy
