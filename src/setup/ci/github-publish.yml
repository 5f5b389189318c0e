
  publish:
    needs: tag
    if: ${{ !cancelled() && needs.tag.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: true }
      - uses: ./.github/actions/release-gate-install
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { name: dist, path: dist }
      - env:
          TRUST: ${{ vars.RELEASE_GATE_TRUST }}
        run: |
          release-gate sync --fetch --for "$TAG" --trust "${TRUST:?}"
          release-gate verify --artifact dist --trust "$TRUST" -- "$TAG"
      # EDIT: publish the files in dist/ here.
