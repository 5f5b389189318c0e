#!/bin/sh
# Installs release-gate and git-release-gate from BASE/vVERSION/.
#
#   install.sh BASE VERSION [PIN]
#
# PIN is the SHA-256 of that release's SHA256SUMS. Without it, a damaged download is caught, and a
# server that lies is not. RELEASE_GATE_DIR says where to install; the default is ~/.local/bin.
set -eu

fail() {
    printf 'error: %s\nnext: %s\n' "$1" "$2" >&2
    exit 2
}

[ $# -eq 2 ] || [ $# -eq 3 ] || fail "expected two or three arguments" "Run: install.sh BASE VERSION [PIN]"
version=${2#v}
base=${1%/}/v$version
folder=${RELEASE_GATE_DIR:-$HOME/.local/bin}

case "$(uname -s) $(uname -m)" in
"Linux x86_64") target=x86_64-unknown-linux-musl ;;
"Linux aarch64" | "Linux arm64") target=aarch64-unknown-linux-musl ;;
"Darwin x86_64") target=x86_64-apple-darwin ;;
"Darwin arm64") target=aarch64-apple-darwin ;;
MINGW* | MSYS* | CYGWIN*) target=x86_64-pc-windows-gnu ;;
*) fail "there is no build for $(uname -s) on $(uname -m)" "Build it with cargo." ;;
esac
archive=release-gate-$version-$target.tar.gz

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each system comes with one of these.
sha256() {
    if command -v sha256sum >/dev/null; then
        sha256sum
    elif command -v shasum >/dev/null; then
        shasum -a 256
    else
        openssl dgst -sha256 -r
    fi
}

download() {
    curl --fail --silent --show-error --location --retry 2 --output "$work/$1" -- "$base/$1" ||
        fail "cannot download $1" "Check the address and the version."
}

require_hash() {
    found=$(sha256 <"$work/$1")
    found=${found%% *}
    if [ -z "$2" ] || [ "$found" != "$2" ]; then
        fail "the SHA-256 of $1 is $found, and should be '$2'" "Nothing was installed. Check the version and the pin."
    fi
}

download SHA256SUMS
# An empty pin is a variable that was not set, and must not switch the check off.
[ $# -eq 2 ] || require_hash SHA256SUMS "$3"
listed=
while read -r hash name; do
    [ "$name" != "$archive" ] || listed=$hash
done <"$work/SHA256SUMS"
download "$archive"
require_hash "$archive" "$listed"

mkdir -p "$work/files" "$folder"
# GNU tar would take the drive in a Windows path for a host.
(cd "$work/files" && tar -xzf "../$archive")
mv -f "$work"/files/*release-gate* "$folder"
echo "Installed release-gate $version in $folder."
case ":$PATH:" in
*":$folder:"*) ;;
*) echo "Add that folder to your PATH." ;;
esac
