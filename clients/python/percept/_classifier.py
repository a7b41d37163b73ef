"""scikit-learn's and River's interfaces. Neither library is needed."""

import contextlib
import copy
import os
import uuid
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._client import Address, Client
from ._errors import BadRequest, Error, UnknownModel
from ._frameworks import NoProbabilities, NotFitted, introduce_to_river
from ._link import Fields
from ._predictions import Predictions
from ._shapes import Shape, as_labels, as_table, classes_of, in_learning_order

Floats = NDArray[np.float64]
COMMON_SETTINGS = {"lambda", "bits", "ngrams", "word_counts", "crosses", "window", "key_seconds", "key_bytes", "roles",
                   "absent", "max_fed_bytes", "max_features", "feature_names"}
LIVE_SETTINGS = ("min_precision", "threshold", "abstain_below", "max_features", "feature_names")
WITH_PROBABILITIES = ("auto", "logistic", "ftrl")
NO_PROBABILITIES = "this algorithm gives no probabilities; auto, logistic and ftrl do"
# Those of scikit-learn's estimator checks that cannot hold, and why.
IN_ORDER = "the result depends on the order and the number of the updates, as SGDClassifier's does"
FAILING_CHECKS = {"check_fit2d_predict1d": "a vector is taken as one example, as everywhere in this package",
                  "check_sample_weights_invariance": IN_ORDER,
                  "check_sample_weight_equivalence_on_dense_data": IN_ORDER,
                  "check_sample_weight_equivalence_on_sparse_data": IN_ORDER}


def live_settings_in(stats: Fields) -> list[str]:
    """Those that are in force, less the one that `min_precision` moves."""
    binary = len(stats["classes"]) == 2 and not stats["open"]
    moved = ("threshold" if binary else "abstain_below") if "min_precision" in stats else None
    return [name for name in LIVE_SETTINGS if name in stats and name != moved]


class Unshared(str):
    """A model's name as get_params gives it. scikit-learn clones by deep copies, and a clone gets no name."""

    def __deepcopy__(self, _: Any) -> None:
        return None


def discard(client: Client, owner: int) -> None:
    client.timeout = 0.2
    if owner == os.getpid():
        with contextlib.suppress(Error), client:
            client.drop()


def private_client(address: Address) -> Client:
    """Its model has a name of its own, and is dropped when the client is."""
    client = Client(address, model=f"private-{uuid.uuid4().hex}")
    weakref.finalize(client, discard, Client(client), os.getpid())
    return client


class Classifier:
    """A model in a daemon. With no `model` it is a private one, which is dropped with this object.

    `algorithm` is `auto` for a new model unless it is given. `settings` holds further settings of `create`. `fit` takes
    the rows in an order drawn from `random_state`, or without `shuffle` in their own.
    """

    _estimator_type = "classifier"
    _supervised = _multiclass = True  # for River

    # scikit-learn wants __init__ to set its parameters alone, so the rest start from these.
    _connected: Client | None = None
    _known: NDArray[Any] | None = None  # the classes in the caller's own type
    _stored: bytes | None = None  # a private model that came in a pickle
    _prepared = False
    _shape = Shape()
    shuffle = True  # these two for a pickle from before they were parameters
    random_state: Any = 0

    def __init__(self, address: Address = None, model: str | None = None, algorithm: str | None = None,
                 settings: Fields | None = None, shuffle: bool = True, random_state: Any = 0) -> None:
        self.address, self.model, self.algorithm, self.settings = address, model, algorithm, settings
        self.shuffle, self.random_state = shuffle, random_state

    def _forget(self) -> None:
        for name in ("_connected", "_known", "_stored", "_prepared", "_shape"):
            vars(self).pop(name, None)

    @property
    def _client(self) -> Client:
        if self._connected is None:
            client = Client(self.address, model=self.model) if self.model else private_client(self.address)
            if self._stored is not None:
                client.import_(self._stored)
            self._connected, self._stored = client, None
        return self._connected

    def _stats(self) -> Fields | None:
        with contextlib.suppress(UnknownModel):
            return self._client.stats()
        return None

    def _own_settings(self) -> Fields:
        return ({"algorithm": self.algorithm} if self.algorithm else {}) | (self.settings or {})

    def _settings_to_keep(self, stats: Fields, labels: list[Any]) -> Fields:
        """Those of a model that is fitted anew, where they still apply."""
        names = stats["chosen"] + ["roles", "absent"] + ["algorithm"] * bool(stats["examples"])
        kept = {name: stats[name] for name in [*names, *live_settings_in(stats)]}
        if self.algorithm not in (None, stats["algorithm"]):
            kept = {name: kept[name] for name in kept.keys() & {*COMMON_SETTINGS, "classes", "expired_label"}}
        if stats["open"]:
            return kept | {"classes": "open"}
        fitting = set(labels) <= set(stats["classes"])
        of_the_classes = ("classes", "expired_label", "threshold")
        return {name: value for name, value in kept.items() if fitting or name not in of_the_classes}

    def _shuffler(self) -> np.random.RandomState | None:
        if not self.shuffle:
            return None
        if isinstance(self.random_state, np.random.RandomState):
            return self.random_state
        return np.random.RandomState(self.random_state)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Classifier":
        """One pass from nothing. A named model keeps its settings, is replaced at the end, and can be rolled back."""
        X, labels = as_table(X), as_labels(y)
        shape = Shape().learned(X)
        X = shape.conform(X)
        known = classes_of(labels)
        X, labels, sample_weight = in_learning_order(X, labels, sample_weight, self._shuffler())
        if len(labels) == 0:
            raise BadRequest("every sample weight is zero")
        fresh, stats = private_client(self.address), self._stats() if self.model else None
        kept = self._settings_to_keep(stats, known.tolist()) if stats else {}
        fresh.create(**{"algorithm": "auto", "classes": known.tolist()} | kept | self._own_settings())
        fresh.learn(X, labels, weight=sample_weight)
        if self.model:
            self._client.import_(fresh.export(names=True))
        else:
            self._connected, self._stored = fresh, None
        self._known, self._prepared, self._shape = known, True, shape
        return self

    def _prepare(self, classes: Any) -> None:
        """What a model has learned with, or was given, stays unless the caller has chosen otherwise."""
        if self._prepared:
            return
        known, stats = None if classes is None else np.unique(classes), self._stats()
        usual = {"algorithm": "auto", "classes": "open" if known is None else known.tolist()}
        wanted = {name: value for name, value in usual.items()
                  if not stats or not (stats["examples"] or name in stats["chosen"])} | self._own_settings()
        if not stats or any(name not in stats["chosen"] or stats[name] != value for name, value in wanted.items()):
            self._client.create(**wanted)  # which needs the right to administer
        self._known, self._prepared = known, True

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> "Classifier":
        """Without `classes`, a new model takes each class as it comes."""
        X, labels = as_table(X), as_labels(y)
        shape = self._shape.learned(X)
        self._prepare(classes)
        X, y, sample_weight = in_learning_order(shape.conform(X), labels, sample_weight, None)
        self._client.learn(X, y, weight=sample_weight)
        self._shape = shape
        return self

    def _ask(self, x: Any) -> Predictions:
        try:
            return self._client.predict(self._shape.conform(as_table(x)))
        except UnknownModel:
            raise NotFitted("the classifier is not fitted yet, or its model was dropped") from None

    @property
    def n_features_in_(self) -> int:
        if self._shape.width is None:
            raise AttributeError("the classifier has not learned from a matrix or a DataFrame")
        return self._shape.width

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        if self._shape.names is None:
            raise AttributeError("the classifier has not learned from a DataFrame")
        return np.array(self._shape.names, object)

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

    def _fitted(self, op: str) -> Fields:
        try:
            return dict(getattr(self._client, op)())
        except UnknownModel:
            raise AttributeError("the classifier has learned nothing yet") from None

    @property
    def classes_(self) -> NDArray[Any]:
        classes = self._fitted("stats")["classes"]
        return self._in_own_type(sorted(classes, key=lambda label: (isinstance(label, str), label)))

    @property
    def coef_(self) -> Floats:
        """By index; or by column, after a DataFrame of numbers."""
        if self._shape.names and self._shape.numeric:
            probes = np.column_stack([self.decision_function([{}, *({name: 1} for name in self._shape.names)])])
            return np.transpose(probes[1:] - probes[0])
        snapshot = self._fitted("snapshot")
        width = max(self._shape.width or 0, int(snapshot["indices"].max(initial=0)) + 1)
        weights = np.zeros((width, len(snapshot["bias"])))
        weights[snapshot["indices"]] = snapshot["weights"]
        return self._margins(weights, snapshot["classes"]).T

    @property
    def intercept_(self) -> Floats:
        snapshot = self._fitted("snapshot")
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
                stats = self._client.stats()
                algorithm = stats["algorithm"] if stats["examples"] or "algorithm" in stats["chosen"] else None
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
        self._prepare([False, True] if isinstance(y, (bool, np.bool_)) else None)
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

    def get_params(self, deep: bool = True) -> Fields:
        return {"address": self.address, "model": Unshared(self.model) if isinstance(self.model, str) else self.model,
                "algorithm": self.algorithm, "settings": self.settings, "shuffle": self.shuffle,
                "random_state": self.random_state}

    def set_params(self, **params: Any) -> "Classifier":
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{', '.join(unknown)} is not one of {', '.join(self.get_params())}")
        if params.keys() & {"address", "model"}:
            self._forget()
        vars(self).update(params)
        vars(self).pop("_prepared", None)
        if isinstance(self.model, Unshared):
            self.model = str(self.model)
        return self

    def _get_params(self) -> Fields:
        return self.get_params()

    def clone(self, new_params: Fields | None = None, include_attributes: bool = False) -> "Classifier":
        """River's. As in scikit-learn, a clone does not keep the model's name."""
        twin = type(self)(**copy.deepcopy(self.get_params()) | (new_params or {}))
        if include_attributes and self._stats() is not None:
            twin._client.import_(self._client.export())
            twin._known, twin._shape = self._known, self._shape
        return twin

    @property
    def _raw_memory_usage(self) -> int:
        """For River's reports: the model's bytes in the daemon."""
        return int((self._stats() or {}).get("memory_bytes", 0))

    def __getstate__(self) -> Fields:
        """A private model travels with its classifier."""
        learned = not self.model and self._connected is not None and self._stats() is not None
        return vars(self) | {"_connected": None, "_stored": self._client.export() if learned else self._stored}

    def __sklearn_is_fitted__(self) -> bool:
        return self._stats() is not None

    def _more_tags(self) -> Fields:
        """What __sklearn_tags__ says, for scikit-learn before 1.6."""
        return {"requires_y": True, "allow_nan": True, "_xfail_checks": FAILING_CHECKS}

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(),
                    input_tags=InputTags(sparse=True, allow_nan=True))

    def __repr__(self) -> str:
        usual = Classifier().get_params()
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not usual[name])
        return f"Classifier({', '.join(given)})"


introduce_to_river(Classifier)
