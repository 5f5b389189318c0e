# Records a decision for every push to main, which gives pull requests their baseline.
# Started by hand with a tag's name, it also waits for any sign-off, and tags.
name: Release

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      tag:
        description: The release tag to make, such as v2.4.0
        required: true

permissions:
  contents: read

jobs:
  # The project's code runs here, apart from the key and from any token that can write.
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install release-gate
        env:
          SOURCE: ${{ vars.RELEASE_GATE_SOURCE }}
        run: cargo install --locked --git "$SOURCE" release-gate

      # Put your own command here. `run` records its exit status, so the gate sees a failed run.
      - name: Test
        continue-on-error: true
        run: release-gate run --name tests --output reports/run.xml -- ./run-tests

      # In a matrix, give each leg its own name. Exit code 3 is for the gate to judge.
      - name: Pack the reports
        run: release-gate pack packs/test || [ $? = 3 ]

      - uses: actions/upload-artifact@v4
        with:
          name: pack-test
          path: packs/test

  decide:
    needs: test
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - uses: actions/download-artifact@v4
        with:
          pattern: pack-*
          path: packs

      - name: Install release-gate
        env:
          SOURCE: ${{ vars.RELEASE_GATE_SOURCE }}
        run: cargo install --locked --git "$SOURCE" release-gate

      - uses: ./.github/actions/release-gate
        with:
          key: ${{ secrets.RELEASE_GATE_KEY }}
          pack: packs
          fail-on: no-go

  tag:
    needs: decide
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - name: Install release-gate
        env:
          SOURCE: ${{ vars.RELEASE_GATE_SOURCE }}
        run: cargo install --locked --git "$SOURCE" release-gate

      # An approver runs `release-gate sync`, `approve` and `sync` in their own clone.
      # If the job times out first, run it again.
      - name: Wait for any sign-off
        run: |
          while :; do
            release-gate sync --fetch
            status=0
            release-gate status || status=$?
            [ "$status" = 3 ] || exit "$status"
            sleep 60
          done

      - name: Tag
        env:
          TAG: ${{ inputs.tag }}
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_KEY }}
        run: |
          release-gate tag "$TAG"
          release-gate sync
          git push origin "refs/tags/$TAG"
