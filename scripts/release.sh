#!/bin/sh
# Builds a static archive and an npm package for each platform, the npm launcher, and their checksums.
# It publishes nothing.
#
# Usage: [PLATFORMS="linux/amd64 ..."] scripts/release.sh VERSION [FOLDER]
# FOLDER defaults to dist in the checkout. It needs go, npm, tar, zip for Windows, and sha256sum or shasum.
set -eu

fail() {
	echo "release: $*" >&2
	exit 1
}

[ $# -ge 1 ] && [ $# -le 2 ] || fail "usage: $0 VERSION [FOLDER]"
version=$1
number='(0|[1-9][0-9]*)'
printf '%s\n' "$version" | grep -Eqx "v?$number\.$number\.$number(-[A-Za-z0-9.-]+)?" ||
	fail "\"$version\" is no version that npm takes; give one like v1.0.0 or v1.0.0-rc.1"
npm_version=${version#v}
all_platforms='linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64'
platforms=${PLATFORMS:-$all_platforms}
checkout=$(CDPATH='' cd "$(dirname "$0")/.." && pwd)
mkdir -p "${2:-$checkout/dist}"
target=$(CDPATH='' cd "${2:-$checkout/dist}" && pwd)

checksum='sha256sum'
command -v sha256sum >/dev/null || checksum='shasum -a 256'
tools="go npm tar ${checksum%% *}"
case $platforms in *windows*) tools="$tools zip" ;; esac
for tool in $tools; do
	command -v "$tool" >/dev/null || fail "$tool is not installed"
done

# Nothing reaches FOLDER until all of it has been built.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 130' INT TERM
mkdir "$stage/out" "$stage/npm"

# node_name PLATFORM prints a platform in Node's words, as in win32-x64.
node_name() { echo "$1" | sed 's/windows/win32/; s/amd64/x64/; s,/,-,'; }

for platform in $platforms; do
	os=${platform%/*} arch=${platform#*/}
	name=permshift_${version}_${os}_$arch
	echo "release: building $name" >&2
	mkdir "$stage/$name"
	(cd "$checkout" && CGO_ENABLED=0 GOOS=$os GOARCH=$arch \
		go build -trimpath -ldflags "-s -w -X main.release=$version" -o "$stage/$name/" ./cmd/permshift)

	# The npm package holds the program alone. npm installs the one whose os and cpu fit.
	node=$(node_name "$platform")
	cp -R "$stage/$name" "$stage/npm/$node"
	cat >"$stage/npm/$node/package.json" <<-EOF
		{
		  "name": "@permshift/$node",
		  "version": "$npm_version",
		  "description": "The permshift program for $node. Install the package permshift to use it.",
		  "os": ["${node%-*}"],
		  "cpu": ["${node#*-}"],
		  "preferUnplugged": true
		}
	EOF

	for item in README.md CHANGELOG.md LICENSE docs examples; do
		[ ! -e "$checkout/$item" ] || cp -R "$checkout/$item" "$stage/$name/"
	done
	if [ "$os" = windows ]; then
		(cd "$stage" && zip -qrX "out/$name.zip" "$name")
	else
		COPYFILE_DISABLE=1 tar -C "$stage" -czf "$stage/out/$name.tar.gz" "$name"
	fi
done

echo "release: packing for npm" >&2
export npm_config_offline=true npm_config_update_notifier=false
cp -R "$checkout/npm" "$stage/npm/launcher"
cp "$checkout/README.md" "$stage/npm/launcher/"
set -- "version=$npm_version"
for platform in $all_platforms; do
	set -- "$@" "optionalDependencies[@permshift/$(node_name "$platform")]=$npm_version"
done
(cd "$stage/npm/launcher" && npm pkg set "$@")

cd "$stage/out"
npm pack --loglevel=error "$stage"/npm/* >/dev/null
$checksum permshift* >"../checksums"
mv ../checksums "permshift_${version}_checksums.txt"
for file in *; do
	mv -f "$file" "$target/"
	echo "$target/$file"
done
