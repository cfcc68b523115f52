#!/bin/sh
# Builds a static archive for each system, and their checksums.
#
# Usage: scripts/release.sh VERSION [FOLDER]
# FOLDER defaults to dist in the checkout. It needs go, tar, zip, and sha256sum or shasum.
set -eu

fail() {
	echo "release: $*" >&2
	exit 1
}

[ $# -ge 1 ] && [ $# -le 2 ] || fail "usage: $0 VERSION [FOLDER]"
version=$1
case $version in
'' | -* | *[!A-Za-z0-9.+-]*) fail "\"$version\" is no version; give one like v1.0.0" ;;
esac
checkout=$(CDPATH='' cd "$(dirname "$0")/.." && pwd)
mkdir -p "${2:-$checkout/dist}"
target=$(CDPATH='' cd "${2:-$checkout/dist}" && pwd)

checksum='sha256sum'
command -v sha256sum >/dev/null || checksum='shasum -a 256'
for tool in go tar zip "${checksum%% *}"; do
	command -v "$tool" >/dev/null || fail "$tool is not installed"
done

# Nothing reaches FOLDER until all of it has been built.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM
mkdir "$stage/out"

for os in linux darwin windows; do
	for arch in amd64 arm64; do
		name=permshift_${version}_${os}_$arch
		echo "release: building $name" >&2
		mkdir "$stage/$name"
		(cd "$checkout" && CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
			go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$stage/$name/" ./cmd/permshift)
		cp "$checkout/README.md" "$stage/$name/"
		for item in LICENSE docs examples; do
			[ ! -e "$checkout/$item" ] || cp -R "$checkout/$item" "$stage/$name/"
		done
		if [ $os = windows ]; then
			(cd "$stage" && zip -qrX "out/$name.zip" "$name")
		else
			COPYFILE_DISABLE=1 tar -C "$stage" -czf "$stage/out/$name.tar.gz" "$name"
		fi
	done
done

cd "$stage/out"
$checksum permshift_* >"../checksums"
mv ../checksums "permshift_${version}_checksums.txt"
for file in *; do
	mv -f "$file" "$target/"
	echo "$target/$file"
done
