#!/bin/sh
# manual.sh PROGRAM SECTION SUMMARY EXTRA: prints a man page made from the program's help, and then the file EXTRA.
set -eu
program=$1
name=${program##*/}

as_roff() {
  sed -e 's/\\/\\e/g; s/-/\\-/g' \
    -e 's/^Usage: \(.*\)/.PP\n.B \1\n.PP/; /^$/d' \
    -e 's/^\([A-Z].*\):$/.PP\n\1:/' \
    -e 's/^    \([a-z0-9_]*\)  *\(.*\)/.br\n\\fI\1\\fP: \2/' \
    -e 's/^  \([a-z_\\-]*\( [A-Z][A-Z:=,]*\)\?\)\( \+\|$\)/.TP\n.B \1\n/' | sed '/^$/d'
}

printf '.TH %s %s "" "%s"\n.SH NAME\n%s \\- %s\n.SH DESCRIPTION\n' "$name" "$2" "$("$program" --version)" "$name" "$3"
"$program" --help | as_roff
general=$("$program" --help | grep '^  --')
for verb in $("$program" --help | sed -n '/^Verbs:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
  own=$("$program" "$verb" --help | grep '^  --' | grep -vxF -e "$general") || continue
  printf '.SS Flags of %s\n' "$verb"
  printf '%s\n' "$own" | as_roff
done
cat "$4"
