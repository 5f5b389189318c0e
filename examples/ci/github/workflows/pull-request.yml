# Does this change make things worse? It has no key, so it is safe for forks.
name: Pull request

on: [pull_request, merge_group]

permissions: {}

concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true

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

  # Make this job the required check. A fork's token cannot set the commit status.
  preview:
    name: Preview
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
      statuses: write # for the commit status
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

      # A pull request is checked out as a merge, whose first parent is the branch that it goes into.
      - id: gate
        uses: ./.github/actions/release-gate
        with:
          since: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}
          pack: ${{ runner.temp }}/packs

      - name: Report
        if: ${{ !cancelled() }}
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha || github.sha }}
          VERDICT: ${{ steps.gate.outputs.verdict }}
          DESCRIPTION: ${{ steps.gate.outputs.description }}
          REPORT: ${{ steps.gate.outputs.report }}
        run: bash .github/scripts/report.sh
