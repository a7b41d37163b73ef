"""What Classifier and Regressor share of scikit-learn's and River's interfaces. Neither library is needed."""

import contextlib
import copy
import os
import uuid
import weakref
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._client import Address, Client
from ._errors import BadRequest, Error, UnknownModel
from ._frameworks import NotFitted, NoWeights
from ._link import Fields
from ._predictions import Predictions
from ._shapes import Shape, as_table, in_learning_order

Self = TypeVar("Self", bound="Estimator")
Floats = NDArray[np.float64]
COMMON_SETTINGS = {"lambda", "bits", "ngrams", "word_counts", "crosses", "window", "key_seconds", "key_bytes", "roles",
                   "absent", "max_fed_bytes", "max_features", "feature_names"}
LIVE_SETTINGS = ("min_precision", "threshold", "abstain_below", "max_features", "feature_names")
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


class Estimator:
    _estimator_type: str
    _supervised = True  # for River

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

    @property
    def _name(self) -> str:
        return type(self).__name__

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

    def _check_task(self, predicts_numbers: bool) -> None:
        if predicts_numbers != (self._estimator_type == "regressor"):
            raise BadRequest(f"the model {self.model} is not a {self._estimator_type}; drop it, or name another")

    def _settings_to_keep(self, stats: Fields, of_the_task: set[str]) -> Fields:
        """Those of a model that is fitted anew, where they still apply."""
        names = stats["chosen"] + ["roles", "absent"] + ["algorithm"] * bool(stats["examples"])
        kept = {name: stats[name] for name in [*names, *live_settings_in(stats)]}
        self._check_task(stats.get("task") == "regress")
        if self.algorithm not in (None, stats["algorithm"]):
            kept = {name: kept[name] for name in kept.keys() & {*COMMON_SETTINGS, "expired_label", *of_the_task}}
        return kept

    def _shuffler(self) -> np.random.RandomState | None:
        if not self.shuffle:
            return None
        if isinstance(self.random_state, np.random.RandomState):
            return self.random_state
        return np.random.RandomState(self.random_state)

    def _learn_afresh(self, X: Any, y: NDArray[Any], sample_weight: Any, settings: Fields) -> None:
        X = as_table(X)
        shape = Shape().learned(X)
        X, y, sample_weight = in_learning_order(shape.conform(X, self._name), y, sample_weight, self._shuffler())
        if len(y) == 0:
            raise BadRequest("every sample weight is zero")
        fresh = private_client(self.address)
        fresh.create(**settings | self._own_settings())
        fresh.learn(X, y, weight=sample_weight)
        if self.model:
            self._client.import_(fresh.export(names=True))
        else:
            self._connected, self._stored = fresh, None
        self._prepared, self._shape = True, shape

    def _prepare(self, usual: Fields) -> None:
        """What a model has learned with, or was given, stays unless the caller has chosen otherwise."""
        if self._prepared:
            return
        stats = self._stats()
        if stats and (stats["examples"] or "task" in stats["chosen"]):
            self._check_task(stats.get("task") == "regress")
        wanted = {name: value for name, value in usual.items()
                  if not stats or name == "task" or not (stats["examples"] or name in stats["chosen"])}
        wanted |= self._own_settings()
        if not stats or any(name not in stats["chosen"] or stats[name] != value for name, value in wanted.items()):
            self._client.create(**wanted)  # which needs the right to administer
        self._prepared = True

    def _learn_more(self, X: Any, y: NDArray[Any], sample_weight: Any) -> None:
        X = as_table(X)
        shape = self._shape.learned(X)
        X, y, sample_weight = in_learning_order(shape.conform(X, self._name), y, sample_weight, None)
        self._client.learn(X, y, weight=sample_weight)
        self._shape = shape

    def _ask(self, x: Any, explain: int = 0) -> Predictions:
        try:
            found = self._client.predict(self._shape.conform(as_table(x), self._name), explain=explain or False)
        except UnknownModel:
            raise NotFitted(f"the {self._estimator_type} is not fitted yet, or its model was dropped") from None
        if found.values is not None:
            self._check_task(True)
        return found

    @property
    def n_features_in_(self) -> int:
        if self._shape.width is None:
            raise AttributeError(f"the {self._estimator_type} has not learned from a matrix or a DataFrame")
        return self._shape.width

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        if self._shape.names is None:
            raise AttributeError(f"the {self._estimator_type} has not learned from a DataFrame")
        return np.array(self._shape.names, object)

    def _fitted(self, op: str) -> Fields:
        try:
            return dict(getattr(self._client, op)())
        except UnknownModel:
            raise AttributeError(f"the {self._estimator_type} has learned nothing yet") from None

    def _snapshot(self) -> Fields:
        if self._fitted("stats")["algorithm"] == "forest":
            raise NoWeights("a forest is not linear, so it has no coef_ or intercept_")
        return self._fitted("snapshot")

    def _weights_by_index(self, snapshot: Fields) -> Floats:
        width = max(self._shape.width or 0, int(snapshot["indices"].max(initial=0)) + 1)
        weights = np.zeros((width, len(snapshot["bias"])))
        weights[snapshot["indices"]] = snapshot["weights"]
        return weights

    def get_params(self, deep: bool = True) -> Fields:
        return {"address": self.address, "model": Unshared(self.model) if isinstance(self.model, str) else self.model,
                "algorithm": self.algorithm, "settings": self.settings, "shuffle": self.shuffle,
                "random_state": self.random_state}

    def set_params(self: Self, **params: Any) -> Self:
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

    def clone(self: Self, new_params: Fields | None = None, include_attributes: bool = False) -> Self:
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
        """A private model travels with its estimator."""
        learned = not self.model and self._connected is not None and self._stats() is not None
        return vars(self) | {"_connected": None, "_stored": self._client.export() if learned else self._stored}

    def __sklearn_is_fitted__(self) -> bool:
        return self._stats() is not None

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        tags = Tags(self._estimator_type, TargetTags(required=True), input_tags=InputTags(sparse=True, allow_nan=True))
        if self._estimator_type == "regressor":
            tags.regressor_tags = RegressorTags()
        else:
            tags.classifier_tags = ClassifierTags()
        return tags

    def _more_tags(self) -> Fields:
        """What __sklearn_tags__ says, for scikit-learn before 1.6."""
        return {"requires_y": True, "allow_nan": True, "_xfail_checks": FAILING_CHECKS}

    def __repr__(self) -> str:
        usual = Estimator().get_params()
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not usual[name])
        return f"{self._name}({', '.join(given)})"
