# Builds every package, has release-gate decide on itself, and publishes the archives after a go.
name: Release

on:
  workflow_dispatch:
    inputs:
      tag:
        description: The release tag to make, which is v and the version in Cargo.toml
        required: true

permissions: {}

jobs:
  test:
    name: Test
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      # The runner's image has no conda any more.
      - name: Install micromamba
        run: |
          curl --fail --silent --show-error --location --create-dirs --output "$RUNNER_TEMP/mamba/micromamba" \
            https://github.com/mamba-org/micromamba-releases/releases/download/2.3.3-0/micromamba-linux-64
          echo "9496f94a8b78c536573c93d946ec9bba74bd9ff79ee55aaa4b546e30db8f511b  $RUNNER_TEMP/mamba/micromamba" | sha256sum --check
          chmod +x "$RUNNER_TEMP/mamba/micromamba"
      - name: Lint and test
        run: sudo --preserve-env env "PATH=$PATH:$RUNNER_TEMP/mamba" .ci/run
      - name: Pack the reports
        run: target/debug/release-gate pack "$RUNNER_TEMP/pack" --name test
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: pack
          path: ${{ runner.temp }}/pack

  build:
    name: Build
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build for every target
        run: |
          python3 -m venv "$RUNNER_TEMP/python"
          source "$RUNNER_TEMP/python/bin/activate"
          pip install --requirement packaging/requirements.txt
          rustup target add {x86_64,aarch64}-{unknown-linux-musl,apple-darwin} x86_64-pc-windows-gnu
          packaging/build
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: packages
          path: target/packages

  publish:
    name: Decide and publish
    needs: [test, build]
    runs-on: ubuntu-latest
    environment: release-gate
    permissions:
      contents: write # to push the records and the tag, and to make the release
    env:
      TAG: ${{ inputs.tag }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: true
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: target/downloads
      # After a sign-off in someone's clone, run this job again.
      - name: Decide and tag, with the build that is being released
        env:
          RELEASE_GATE_KEY: ${{ secrets.RELEASE_GATE_KEY }}
        run: |
          export RELEASE_GATE_DIR=$PWD/target/bin PATH=$PWD/target/bin:$PATH
          sh packaging/install.sh "file://$PWD/target/downloads/packages" "$TAG"
          sh examples/ci/release.sh "$TAG" --pack target/downloads/pack --artifact "target/downloads/packages/$TAG"
      - name: Verify each file, and publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          folder=target/downloads/packages/$TAG
          target/bin/release-gate verify --artifact "$folder" -- "$TAG"
          pin=$(sha256sum < "$folder/SHA256SUMS" | cut -d' ' -f1)
          gh release create "$TAG" --verify-tag --notes "The pin for install.sh is $pin." "$folder"/*
