"""River's adaptive random forest at its defaults. peers.py runs this in River's own environment.

It reads a JSON list of examples, and prints its mistakes, each made before learning, and its seconds in learning.
"""

import json
import sys
import time

from river import ensemble


def main():
    forest, mistakes, seconds = ensemble.AdaptiveRandomForestClassifier(seed=1), 0, 0
    examples = json.load(sys.stdin)
    if categories := [name for name, value in examples[0]["x"].items() if isinstance(value, str)]:
        forest = forest.clone({"nominal_attributes": categories})
    for example in examples:
        mistakes += forest.predict_one(example["x"]) != example["y"]
        begin = time.perf_counter()
        forest.learn_one(example["x"], example["y"])
        seconds += time.perf_counter() - begin
    print(mistakes, seconds)


if __name__ == "__main__":
    main()
