name: Install release-gate
description: Put release-gate on the PATH, if its archive has the pinned hash.

runs:
  using: composite
  steps:
    - shell: bash
      env:
        # EDIT: where your copy of the archive lies, and its SHA-256.
        ARCHIVE: https://example.com/release-gate-0.3.0-x86_64-unknown-linux-musl.tar.gz
        SHA256: ""
      run: | # zizmor: ignore[github-env]
        cd "$(mktemp -d -p "$RUNNER_TEMP")"
        curl --fail --silent --show-error --location --output archive "$ARCHIVE"
        echo "$SHA256  archive" | sha256sum --check
        tar -xzf archive
        pwd >> "$GITHUB_PATH"
