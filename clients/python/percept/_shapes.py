"""scikit-learn's habits about tables, labels and weights. Its checks look for some of the words in these errors."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BadRequest
from ._examples import check_labels
from ._frameworks import DataConversionWarning, WrongType

MOST_USUAL_CLASSES = 100


def as_table(x: Any) -> Any:
    """Rows of numbers in any form become an array, and other examples a list or what they were."""
    if hasattr(x, "iloc") or hasattr(x, "tocsr") or isinstance(x, (str, Mapping)):
        return x
    x = np.asarray(x) if hasattr(x, "__array__") else list(x)
    if isinstance(x, list) and x and isinstance(x[0], (list, tuple, np.ndarray)):
        return np.array(x, object)
    return x


def as_numbers(x: NDArray[Any]) -> NDArray[Any]:
    """NaN is absent, which for a feature is the same as 0."""
    if x.dtype.kind == "c":
        raise BadRequest("Complex data not supported")
    if x.shape[1] == 0:
        raise BadRequest(f"X has 0 feature(s) (shape={x.shape}) while a minimum of 1 is required.")
    try:
        numbers = x if x.dtype.kind in "biuf" else x.astype(float)
    except (TypeError, ValueError) as error:
        raise WrongType(f"X is not rows of numbers: {error}") from None
    gaps = np.isnan(numbers)
    return np.where(gaps, 0, numbers) if gaps.any() else numbers


@dataclass
class Shape:
    """The table that an estimator first learned from. A DataFrame's features are names and an array's are indices,
    so one given in place of the other must be turned into it."""

    width: int | None = None
    names: list[str] | None = None
    numeric: bool = True

    def learned(self, x: Any) -> "Shape":
        """The shape once `x` has been learned too."""
        if self.width is not None or len(getattr(x, "shape", ())) != 2:
            return self
        if not hasattr(x, "columns"):
            return Shape(x.shape[1])
        return Shape(x.shape[1], list(map(str, x.columns)), all(kind.kind in "biuf" for kind in x.dtypes))

    def conform(self, x: Any, estimator: str) -> Any:
        if len(getattr(x, "shape", ())) != 2:
            return x
        if self.width not in (None, x.shape[1]):
            raise BadRequest(f"X has {x.shape[1]} features, but {estimator} is expecting {self.width} features as "
                             "input")
        if self.names is None:
            x = x.to_numpy() if hasattr(x, "columns") and self.width is not None else x
            return as_numbers(x) if isinstance(x, np.ndarray) else x
        if not hasattr(x, "columns"):
            return [dict(zip(self.names, row)) for row in (x.toarray() if hasattr(x, "toarray") else x).tolist()]
        if missing := set(self.names) - set(map(str, x.columns)):
            raise BadRequest(f"X lacks the columns {sorted(missing)}")
        return x


def as_vector(y: Any, estimator: str) -> NDArray[Any]:
    if y is None:
        raise BadRequest(f"{estimator} requires y to be passed, but the target y is None")
    if isinstance(y, (list, tuple)):
        check_labels(y)  # before NaN among strings is turned into "nan"
    labels: NDArray[Any] = np.atleast_1d(np.asarray(y))
    if labels.shape[1:] == (1,):
        warnings.warn("A column-vector y was passed when a 1d array was expected", DataConversionWarning, stacklevel=4)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise BadRequest(f"y should be a 1d array, not one of the shape {labels.shape}")
    check_labels(labels)
    if labels.dtype.kind == "c":
        raise BadRequest("Complex data not supported")
    return labels


def as_targets(y: Any) -> NDArray[np.float64]:
    given = as_vector(y, "Regressor")
    if given.dtype.kind in "mM":
        raise WrongType("y holds times, which have no one unit; give numbers, such as y / pandas.Timedelta('1min')")
    try:
        targets = given.astype(float)
    except (TypeError, ValueError) as error:
        raise WrongType(f"y must hold numbers: {error}") from None
    if len(bad := np.flatnonzero(~np.isfinite(targets))):
        raise BadRequest(f"the target of example {bad[0]} must be a finite number, not {targets[bad[0]]}")
    return targets


def as_labels(y: Any) -> NDArray[Any]:
    labels = as_vector(y, "Classifier")
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.trunc(labels))).all():
        raise BadRequest("Unknown label type: continuous. percept.Regressor predicts amounts")
    return labels


def classes_of(labels: NDArray[Any]) -> NDArray[Any]:
    known: NDArray[Any] = np.unique(labels)
    if len(known) < 2:
        raise BadRequest(f"y must hold two classes or more, and has {len(known)} class{'es' * (len(known) != 1)}")
    if len(known) > MOST_USUAL_CLASSES and known.dtype.kind in "iuf":
        warnings.warn(f"y has {len(known)} different numbers, which look like amounts or ids", stacklevel=3)
    return known


def count_rows(x: Any) -> int:
    return int(x.shape[0]) if hasattr(x, "shape") else len(x)


def take_rows(x: Any, places: NDArray[np.intp]) -> Any:
    if hasattr(x, "iloc"):
        return x.iloc[places]
    if hasattr(x, "tocsr"):
        return x.tocsr()[places]
    return x[places] if isinstance(x, np.ndarray) else [x[i] for i in places]


def in_learning_order(x: Any, labels: NDArray[Any], weights: Any,
                      shuffler: np.random.RandomState | None) -> tuple[Any, Any, Any]:
    """A weight of 0 leaves its row out. What is not a row for each label is left for the client to refuse."""
    if hasattr(weights, "__array__"):
        weights = np.asarray(weights)
    has_weights = np.ndim(weights) > 0
    if isinstance(x, (str, Mapping)) or count_rows(x) != len(labels):
        return x, labels, weights
    if has_weights and np.shape(weights) != labels.shape:
        return x, labels, weights
    places = np.flatnonzero(weights) if has_weights else np.arange(len(labels))
    if shuffler is not None:
        shuffler.shuffle(places)
    elif len(places) == len(labels):
        return x, labels, weights
    return take_rows(x, places), labels[places], np.asarray(weights)[places] if has_weights else weights
