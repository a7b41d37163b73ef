#!/usr/bin/env bash
# Builds the .deb files into build/packages from a copy of the tree, and checks them with lintian.
set -euo pipefail
cd "$(dirname "$0")/../.."
umask 022

version=$(sed -n "s/^  version: '\(.*\)',/\1/p" meson.build)
tree=build/packages/perceptd-$version
rm -rf build/packages
mkdir -p "$tree"
cp -r meson.build meson_options.txt proto daemon clients docs "$tree"
cp -r daemon/service/debian "$tree"
cp LICENSE "$tree/debian/copyright"
cat >"$tree/debian/changelog" <<END
perceptd ($version) stable; urgency=medium

  * Release $version.

 -- $(sed -n 's/^Maintainer: //p' "$tree/debian/control")  $(date -R)
END
(cd "$tree" && dpkg-buildpackage --build=binary --no-sign >../log 2>&1) || { tail -n 30 build/packages/log >&2; exit 1; }
rm -rf "$tree"
lintian --fail-on error build/packages/*.changes
ls build/packages/*.deb
