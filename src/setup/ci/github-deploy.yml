
  # One after another. Where one must wait for its hours or its approvals, run the failed jobs again later.
  deploy:
    needs: tag
    if: ${{ !cancelled() && needs.tag.result == 'success' }}
    runs-on: ubuntu-latest
    strategy:
      max-parallel: 1
      matrix:
        to: %environments%
    environment: release-gate
    permissions: { contents: write }
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: true }
      - uses: ./.github/actions/release-gate-install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { name: dist, path: dist }
      - env:
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_KEY }}
          TRUST: ${{ vars.RELEASE_GATE_TRUST }}
          TO: ${{ matrix.to }}
        # EDIT: your own command after `--`. It is not given the key.
        run: release-gate deploy "$TAG" --to "$TO" --artifact dist --trust "${TRUST:?}" -- ./deploy "$TO"
