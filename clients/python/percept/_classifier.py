"""A model of classes, with scikit-learn's and River's interfaces."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BadRequest, Error, UnknownModel
from ._estimator import Estimator, Floats, Unshared
from ._frameworks import NoProbabilities, introduce_to_river
from ._link import Fields
from ._shapes import Shape, as_labels, as_table, classes_of

__all__ = ["Classifier", "Unshared"]  # a pickle may name the second as this module's

WITH_PROBABILITIES = ("auto", "forest", "logistic", "ftrl")
NO_PROBABILITIES = "this algorithm gives no probabilities; auto, forest, logistic and ftrl do"


class Classifier(Estimator):
    """A model in a daemon. With no `model` it is a private one, which is dropped with this object.

    `algorithm` is `auto` for a new model unless it is given. `settings` holds further settings of `create`. `fit` takes
    the rows in an order drawn from `random_state`, or without `shuffle` in their own.
    """

    _estimator_type = "classifier"
    _multiclass = True  # for River

    def _settings_to_fit(self, labels: list[Any]) -> Fields:
        stats = self._stats() if self.model else None
        if stats is None:
            return {"classes": labels}
        kept = self._settings_to_keep(stats, {"classes"})
        if stats["open"]:
            return kept | {"classes": "open"}
        if not set(labels) <= set(stats["classes"]):
            kept = {name: kept[name] for name in kept.keys() - {"classes", "expired_label", "threshold"}}
        return {"classes": labels} | kept

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Classifier":
        """One pass from nothing. A named model keeps its settings, is replaced at the end, and can be rolled back."""
        X, labels = as_table(X), as_labels(y)
        Shape().learned(X).conform(X, self._name)  # so that a bad X is told of before a lack of classes
        known = classes_of(labels)
        self._learn_afresh(X, labels, sample_weight, self._settings_to_fit(known.tolist()))
        self._known = known
        return self

    def _prepare_classes(self, classes: Any) -> None:
        if self._prepared:
            return
        known = None if classes is None else np.unique(classes)
        self._prepare({"classes": "open" if known is None else known.tolist()})
        self._known = known

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> "Classifier":
        """Without `classes`, a new model takes each class as it comes."""
        labels = as_labels(y)
        self._prepare_classes(classes)
        self._learn_more(X, labels, sample_weight)
        return self

    def _in_own_type(self, labels: list[Any]) -> NDArray[Any]:
        if self._known is None:
            return np.array(labels, object if len(set(map(type, labels))) > 1 else None)
        own = {label: label for label in self._known.tolist()}
        if 0 in own:
            own.setdefault(-1, own[0])  # a model of signs says -1 for it
        typed = all(label in own for label in labels)
        return np.array([own.get(label, label) for label in labels], self._known.dtype if typed else None)

    def _ordered(self, numbers: Floats, classes: list[Any]) -> Floats:
        """The columns of all classes, in the order of classes_."""
        return numbers[:, sorted(range(len(classes)), key=lambda k: (isinstance(classes[k], str), classes[k]))]

    def _margins(self, numbers: Floats, classes: list[Any]) -> Floats:
        """With two classes, the one column that favours the later of classes_."""
        binary = numbers.shape[1] == 1 and len(classes) == 2
        numbers = self._ordered(np.hstack([0 * numbers, numbers]) if binary else numbers, classes)
        return numbers[:, 1:] - numbers[:, :1] if len(classes) == 2 else numbers

    @property
    def classes_(self) -> NDArray[Any]:
        classes = self._fitted("stats")["classes"]
        return self._in_own_type(sorted(classes, key=lambda label: (isinstance(label, str), label)))

    @property
    def coef_(self) -> Floats:
        """By index; or by column, after a DataFrame of numbers."""
        snapshot = self._snapshot()
        if not (self._shape.names and self._shape.numeric):
            return self._margins(self._weights_by_index(snapshot), snapshot["classes"]).T
        if "numbers" not in snapshot:
            scores = np.column_stack([self.decision_function([{}, *({name: 1} for name in self._shape.names)])])
            return np.transpose(scores[1:] - scores[0])
        # A model that knows usual values fills a probe's gaps, and bounds its value. But it says where each name lies,
        # and that value tells the name from its crosses and from the gaps of the others.
        probe = 0.8125
        by_index = dict(zip(snapshot["indices"].tolist(), snapshot["weights"]))
        weights = [next((by_index[reason["index"]] for reason in reasons if reason["value"] == probe),
                        np.zeros(len(snapshot["bias"])))
                   for reasons in self._ask([{name: probe} for name in self._shape.names], 1000).explanations or []]
        return self._margins(np.reshape(weights, (len(weights), -1)), snapshot["classes"]).T

    @property
    def intercept_(self) -> Floats:
        snapshot = self._snapshot()
        return np.ravel(self._margins(np.array([snapshot["bias"]]), snapshot["classes"]))

    def predict(self, X: Any) -> NDArray[Any]:
        return self._in_own_type(self._ask(X).labels)

    def decision_function(self, X: Any) -> Floats:
        found = self._ask(X)
        margins = self._margins(np.column_stack([found.scores]), found.classes or self._client.stats()["classes"])
        return margins[:, 0] if margins.shape[1] == 1 else margins

    @property
    def predict_proba(self) -> Callable[[Any], Floats]:
        algorithm = self._own_settings().get("algorithm")
        if algorithm is None and self.model:
            with contextlib.suppress(Error):
                algorithm = self._client.stats()["algorithm"]
        if algorithm is not None and algorithm not in WITH_PROBABILITIES:
            raise NoProbabilities(NO_PROBABILITIES)
        return self._probabilities

    def _probabilities(self, X: Any) -> Floats:
        found = self._ask(X)
        chances = found.probabilities
        if chances is None:
            raise NoProbabilities(NO_PROBABILITIES)
        chances = np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances
        return self._ordered(chances, found.classes or self._client.stats()["classes"])

    @staticmethod
    def _matches(predicted: NDArray[Any], y: Any) -> Any:
        labels = as_labels(y)
        if len(labels) != len(predicted):
            raise BadRequest(f"y has {len(labels)} labels, but there are {len(predicted)} examples")
        return predicted.astype(object) == labels.astype(object)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        return float(np.average(self._matches(self.predict(X), y), weights=sample_weight))

    def learn_one(self, x: Any, y: Any, w: float = 1) -> None:
        self._prepare_classes([False, True] if isinstance(y, (bool, np.bool_)) else None)
        self._client.learn(x, y, weight=w)

    def predict_one(self, x: Any) -> Any:
        """None while the model has nothing to go by."""
        with contextlib.suppress(UnknownModel):
            return self.predict(x).tolist()[0]
        return None

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        with contextlib.suppress(UnknownModel):
            chances = self._probabilities(x)[0].tolist()
            return dict(zip(self.classes_.tolist(), chances))
        return {}


introduce_to_river(Classifier)
