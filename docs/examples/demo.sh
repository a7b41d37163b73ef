#!/usr/bin/env bash
# Four learners on one stream that no line separates. Needs perceptd and percept on the PATH.
# With --web [HOST:PORT] the stream goes on until it is interrupted, and the daemon serves its page.
set -euo pipefail

web=()
if [[ ${1:-} == --web ]]; then
  web=(--http "${2:-127.0.0.1:7418}")
elif (($#)); then
  echo "Usage: demo.sh [--web [HOST:PORT]]" >&2
  exit 2
fi

folder=$(mktemp -d)
export PERCEPT_ADDRESS=ipc://$folder
perceptd --listen "$PERCEPT_ADDRESS" --state-dir "$folder/state" --publish-interval 100 "${web[@]}" &
daemon=$!
trap 'kill "$daemon" 2>/dev/null || true; wait; rm -rf "$folder"' EXIT

# points COUNT SEED: two overlapping bands, above and below a wave, as LIBSVM lines
points() {
  awk -v count="$1" -v seed="$2" '
    function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185 * rand()) }
    BEGIN {
      srand(seed)
      while (count--) {
        y = rand() < 0.5 ? 1 : -1
        across = 6 * rand() - 3
        print y, "1:" across, "2:" y + 0.65 * normal() + sin(1.5 * across) + across / 3
      }
    }'
}

if ((${#web[@]})); then
  for ((round = 1; ; round++)); do
    { echo label,across,up && points 250 "$round" | sed 's/ .:/,/g'; } >"$folder/round.csv"
    for algorithm in perceptron average pegasos forest; do
      kill -0 "$daemon" 2>/dev/null || exit 1 # it has said why
      percept learn "$folder/round.csv" --model "$algorithm" --algorithm "$algorithm" --lambda 0.2 &>"$folder/log" ||
        { cat "$folder/log" >&2 && exit 1; }
    done
    ((round > 1)) || printf '\nFour learners are taking the stream. Open http://%s/ to watch them; Ctrl-C stops.\n' "${web[1]}"
    sleep 0.2
  done
fi

points 50000 1 >"$folder/train.svm"
points 20000 2 >"$folder/test.svm"

printf '\nEach learner takes the stream, and is then tested. The best possible curve gets about 94%%.\n'
for algorithm in perceptron average pegasos forest; do
  percept learn "$folder/train.svm" --model "$algorithm" --algorithm "$algorithm" --lambda 0.2
  percept eval "$folder/test.svm" --model "$algorithm" | sed -n '1s/^/  /p'
done

printf '\nA subscriber sees the model move while more examples arrive.\n'
percept watch --model pegasos --count 5 | cat &
watcher=$!
while kill -0 "$watcher" 2>/dev/null; do
  percept learn "$folder/train.svm" --model pegasos --json >/dev/null
done

printf '\nPredictions: label, score, and the row with its true label.\n'
head -n 5 "$folder/test.svm" >"$folder/few.svm"
percept predict "$folder/few.svm" --model pegasos | paste - "$folder/few.svm"
echo
