from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._link import Fields


@dataclass
class Predictions:
    """An entry for each example. With many classes a score or probability is a row, in the order of `classes`.

    A label is None where the model abstains. A model that predicts numbers gives `values`, `lower` and `upper`, and
    no labels. Its scores are its values.
    """

    labels: list[Any]
    scores: NDArray[np.float64]
    version: int
    probabilities: NDArray[np.float64] | None = None
    classes: list[Any] | None = None
    explanations: list[list[Fields]] | None = None
    outcomes: list[str] | None = None
    top: list[list[Fields]] | None = None
    values: NDArray[np.float64] | None = None
    lower: NDArray[np.float64] | None = None
    upper: NDArray[np.float64] | None = None

    @property
    def label(self) -> Any:
        """The only example's."""
        if self.values is not None:
            raise AttributeError("the model predicts numbers, so there is a value and no label")
        (label,) = self.labels
        return label

    @property
    def value(self) -> float:
        """The only example's."""
        if self.values is None:
            raise AttributeError("the model predicts classes, so there is a label and no value")
        (value,) = self.values.tolist()
        return float(value)


def join_predictions(replies: list[Fields]) -> Predictions:
    """An open model may gain a class between two replies. The earlier rows give it no chance."""
    last = replies[-1]

    def joined(key: str) -> Any:
        return [entry for reply in replies for entry in reply[key]] if key in last else None

    def numbers(key: str, filler: float) -> Any:
        if key not in last or "classes" not in last:
            return np.array(joined(key), float) if key in last else None
        width = len(last["classes"])
        rows = [(row + [filler] * width)[:width] for row in joined(key)]
        return np.array(rows, float).reshape(len(rows), width)

    if "values" in last:
        values, lower, upper = (numbers(key, 0) for key in ("values", "lower", "upper"))
        return Predictions([], values, last["version"], explanations=joined("explanations"),
                           outcomes=joined("outcomes"), values=values, lower=lower, upper=upper)
    return Predictions(joined("labels"), numbers("scores", -np.inf), last["version"], numbers("probabilities", 0),
                       last.get("classes"), joined("explanations"), joined("outcomes"), joined("top"))
