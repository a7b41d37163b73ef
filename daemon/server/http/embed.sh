#!/bin/sh
# embed.sh NAME FILE...: prints C that defines NAME, a list of those files as assets.h describes it.
set -eu
name=$1
shift

type_of() {
  case $1 in
  *.html) echo 'text/html; charset=utf-8' ;;
  *.css) echo 'text/css; charset=utf-8' ;;
  *.js | *.mjs) echo 'text/javascript; charset=utf-8' ;;
  *.json) echo 'application/json' ;;
  *.svg) echo 'image/svg+xml' ;;
  *) echo "embed.sh: the type of $1 is not known" >&2 && return 1 ;;
  esac
}

echo '#include "daemon/server/http/routes.h"'
echo "const asset ${name}[] = {"
for file in "$@"; do
  type=$(type_of "$file")
  printf '{"/%s", "%s", (const unsigned char[]){\n' "${file##*/}" "$type"
  od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
  echo "}, $(wc -c <"$file")},"
done
echo '{0}};'
