#!/bin/sh
# Installs the OpenCode versions that the conformance tests run, from their
# makers' npm packages, as FOLDER/VERSION/opencode. Those present are skipped.
#
# Usage: scripts/install-opencode.sh [FOLDER]
# FOLDER defaults to $PERMSHIFT_OPENCODE_DIR, or .tools/opencode in the checkout.
set -eu

fail() {
	echo "install-opencode: $*" >&2
	exit 1
}

case ${1-} in -*) fail "usage: $0 [FOLDER]" ;; esac
[ $# -le 1 ] || fail "usage: $0 [FOLDER]"
target=${1:-${PERMSHIFT_OPENCODE_DIR:-$(dirname "$0")/../.tools/opencode}}

case $(uname -s) in
Linux) os=linux ;;
Darwin) os=darwin ;;
*) fail "only Linux and macOS are supported, not $(uname -s)" ;;
esac
case $(uname -m) in
x86_64 | amd64) arch=x64 ;;
aarch64 | arm64) arch=arm64 ;;
*) fail "only x64 and arm64 are supported, not $(uname -m)" ;;
esac

mkdir -p "$target"
target=$(CDPATH='' cd "$target" && pwd)
# Staging beside the target lets a program arrive whole or not at all.
stage=$(mktemp -d "$target/.install.XXXXXX")
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' HUP INT TERM

for version in 1.19.5 1.19.6 2.2.5 2.1.2; do
	program=$target/$version/opencode
	if [ -x "$program" ]; then
		echo "OpenCode $version is already at $program"
		continue
	fi
	command -v npm >/dev/null || fail "npm is needed to install OpenCode $version"
	case $version in
	1.*) package=opencode-$os-$arch ;;
	*) package=@opencode/cli-$os-$arch ;;
	esac
	npm install --prefix "$stage/$version" --ignore-scripts --no-save --no-audit --no-fund \
		--no-update-notifier --loglevel error "$package@$version" >/dev/null
	unpacked=$stage/$version/node_modules/$package/bin/opencode
	[ -f "$unpacked" ] || fail "$package@$version holds no bin/opencode"
	chmod +x "$unpacked"
	mkdir -p "$target/$version"
	mv "$unpacked" "$program"
	echo "Installed OpenCode $version at $program"
done
