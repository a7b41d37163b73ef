"""What the tables of errors share: a fresh model and its error."""

import statistics

import late_labels


class Model:
    """A fresh model in the daemon, with the methods of wabbit.Wabbit."""

    def __init__(self, daemon, **settings):
        self.daemon = daemon
        daemon.call("drop")
        daemon.call("create", **settings)

    def learn(self, examples):
        for start in range(0, len(examples), 5000):
            self.daemon.call("learn", examples=examples[start:start + 5000])

    def labels(self, examples):
        return self.daemon.call("predict", examples=list(map(late_labels.question, examples)))["labels"]


def percent_wrong(labels, examples):
    return 100 * statistics.mean(label != example["y"] for label, example in zip(labels, examples))
