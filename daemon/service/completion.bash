# Bash completion for percept, perceptd and percept-nats, from their own help.
# shellcheck shell=bash

_percept() {
  local program=$1 word=$2 previous=$3 verbs='' verb=() given choices=''
  [[ ${program##*/} != percept ]] || verbs=$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
  for given in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    ((${#verb[@]})) || ! grep -qxF -e "$given" <<<"$verbs" || verb=("$given")
  done
  if [[ $previous == --format ]]; then
    choices='libsvm vw fasttext csv tsv jsonl json arff'
  elif [[ $previous == --algorithm ]]; then
    choices=$(perceptd --help 2>/dev/null | sed -n '/^Algorithms/,$s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$program" "${verb[@]}" --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
  elif ((${#verb[@]} == 0)) && [[ $previous != -* || $previous == --json ]]; then
    choices=$verbs
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _percept percept perceptd percept-nats
