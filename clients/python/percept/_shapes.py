"""scikit-learn's habits about columns and weights."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._errors import BadRequest


@dataclass
class Shape:
    """The table that a classifier first learned from. A DataFrame's features are names and an array's are indices,
    so one given in place of the other must be turned into it."""

    width: int | None = None
    names: list[str] | None = None
    numeric: bool = True

    def learn(self, x: Any) -> Any:
        if self.width is None and len(getattr(x, "shape", ())) == 2:
            self.width = x.shape[1]
            if hasattr(x, "columns"):
                self.names, self.numeric = list(map(str, x.columns)), all(kind.kind in "biuf" for kind in x.dtypes)
        return self.conform(x)

    def conform(self, x: Any) -> Any:
        if isinstance(x, list) and x and isinstance(x[0], (list, tuple, np.ndarray)):
            x = np.array(x, object if self.names else None)
        if self.width is None or len(getattr(x, "shape", ())) != 2:
            return x
        if x.shape[1] != self.width:
            raise BadRequest(f"X has {x.shape[1]} features, but the classifier has learned from {self.width}")
        if self.names is None:
            return x.to_numpy() if hasattr(x, "columns") else x
        if not hasattr(x, "columns"):
            return [dict(zip(self.names, row)) for row in (x.toarray() if hasattr(x, "toarray") else x).tolist()]
        if missing := set(self.names) - set(map(str, x.columns)):
            raise BadRequest(f"X lacks the columns {sorted(missing)}")
        return x


def without_weightless(x: Any, y: Any, weights: Any) -> tuple[Any, Any, Any]:
    """A weight of 0 leaves its row out."""
    if np.ndim(weights) != 1 or np.all(weights) or len(weights) != len(y):
        return x, y, weights
    kept = np.flatnonzero(weights)
    rows = x.iloc[kept] if hasattr(x, "iloc") else x.tocsr()[kept] if hasattr(x, "tocsr") else [x[i] for i in kept]
    return rows, np.asarray(y)[kept], np.asarray(weights)[kept]
