#!/bin/sh
# keep-config.sh FILE FOLDER: installs a configuration file, unless the folder has one already.
set -eu
target=${DESTDIR:-}$2/${1##*/}
[ -e "$target" ] || install -D -m 644 "$1" "$target"
