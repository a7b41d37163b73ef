from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._link import Fields


@dataclass
class Predictions:
    """An entry for each example. With many classes a score or probability is a row, in the order of `classes`.

    A label is None where the model abstains.
    """

    labels: list[Any]
    scores: NDArray[np.float64]
    version: int
    probabilities: NDArray[np.float64] | None = None
    classes: list[Any] | None = None
    explanations: list[list[Fields]] | None = None
    outcomes: list[str] | None = None
    top: list[list[Fields]] | None = None

    @property
    def label(self) -> Any:
        """The only example's."""
        (label,) = self.labels
        return label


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

    return Predictions(joined("labels"), numbers("scores", -np.inf), last["version"], numbers("probabilities", 0),
                       last.get("classes"), joined("explanations"), joined("outcomes"), joined("top"))
