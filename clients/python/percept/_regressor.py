"""A model that predicts numbers, with scikit-learn's and River's interfaces."""

import contextlib
from typing import Any

import numpy as np

from ._errors import BadRequest, UnknownModel
from ._estimator import Estimator, Floats
from ._frameworks import introduce_to_river
from ._predictions import Predictions
from ._shapes import as_targets

TASK = {"task": "regress"}


class Regressor(Estimator):
    """A model in a daemon. With no `model` it is a private one, which is dropped with this object.

    `algorithm` is `auto` for a new model unless it is given. `settings` holds further settings of `create`, such as
    `interval`. `fit` takes the rows in an order drawn from `random_state`, or without `shuffle` in their own.
    """

    _estimator_type = "regressor"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Regressor":
        """One pass from nothing. A named model keeps its settings, is replaced at the end, and can be rolled back."""
        targets = as_targets(y)
        stats = self._stats() if self.model else None
        is_set_up = stats is not None and (stats["examples"] or stats["chosen"])
        kept = self._settings_to_keep(stats, {"interval"}) if stats and is_set_up else {}
        self._learn_afresh(X, targets, sample_weight, TASK | kept)
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Regressor":
        targets = as_targets(y)
        self._prepare(TASK)
        self._learn_more(X, targets, sample_weight)
        return self

    def _ask_numbers(self, X: Any, explain: int = 0) -> Predictions:
        found = self._ask(X, explain)
        if found.values is None:
            raise BadRequest(f"the model {self.model} predicts classes, not numbers")
        return found

    def predict(self, X: Any) -> Floats:
        return self._ask_numbers(X).scores

    def predict_interval(self, X: Any) -> Floats:
        """A row of the lower and the upper end for each example."""
        found = self._ask_numbers(X)
        return np.column_stack([np.asarray(found.lower), np.asarray(found.upper)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R², the share of the targets' variance that the predictions account for."""
        predicted, targets = self.predict(X), as_targets(y)
        if len(targets) != len(predicted):
            raise BadRequest(f"y has {len(targets)} targets, but there are {len(predicted)} examples")
        error = np.average((targets - predicted) ** 2, weights=sample_weight)
        variance = np.average((targets - np.average(targets, weights=sample_weight)) ** 2, weights=sample_weight)
        return float(1 - error / variance) if variance > 0 else float(error == 0)

    @property
    def coef_(self) -> Floats:
        """By index; or by column, after a DataFrame of numbers."""
        snapshot = self._snapshot()
        if not (self._shape.names and self._shape.numeric):
            return self._weights_by_index(snapshot)[:, 0]
        explained = self._ask_numbers([{name: 1} for name in self._shape.names], explain=1).explanations or []
        return np.array([reasons[0]["weight"] if reasons else 0.0 for reasons in explained])

    @property
    def intercept_(self) -> float:
        return float(self._snapshot()["bias"][0])

    def learn_one(self, x: Any, y: Any, w: float = 1) -> None:
        self._prepare(TASK)
        self._client.learn(x, y, weight=w)

    def predict_one(self, x: Any) -> float:
        """0 while the model has nothing to go by, as with River's own."""
        with contextlib.suppress(UnknownModel):
            found = self._ask(x)
            if found.values is not None or self._fitted("stats")["examples"]:
                return found.value
        return 0.0


introduce_to_river(Regressor)
