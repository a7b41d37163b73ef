#!/usr/bin/env bash
# Three learners on one stream that no line separates. Needs perceptd and percept on the PATH.
set -euo pipefail

folder=$(mktemp -d)
export PERCEPT_ADDRESS=ipc://$folder
perceptd --listen "$PERCEPT_ADDRESS" --state-dir "$folder/state" --publish-interval 100 &
daemon=$!
trap 'kill "$daemon"; wait; rm -rf "$folder"' EXIT

# points COUNT SEED: two overlapping clouds, around (1, 1) and (-1, -1), as LIBSVM lines
points() {
  awk -v count="$1" -v seed="$2" '
    function normal() { return sqrt(-2 * log(1 - rand())) * cos(6.283185 * rand()) }
    BEGIN { srand(seed); while (count--) { y = rand() < 0.5 ? 1 : -1; print y, "1:" y + normal(), "2:" y + normal() } }'
}
points 200000 1 >"$folder/train.svm"
points 20000 2 >"$folder/test.svm"

printf '\nEach learner takes the stream, and is then tested. The best possible line gets about 92%%.\n'
for algorithm in perceptron average pegasos; do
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
