"""The classes of River and scikit-learn that those libraries test for, or stand-ins where they are not installed."""

import contextlib

from ._errors import BadRequest, UnknownModel

try:
    from sklearn.exceptions import DataConversionWarning, NotFittedError
except ImportError:
    NotFittedError, DataConversionWarning = ValueError, UserWarning

__all__ = ["DataConversionWarning", "NoProbabilities", "NoWeights", "NotFitted", "WrongType", "introduce_to_river"]


def introduce_to_river(estimator: type) -> None:
    """It is registered and does not inherit, since the two libraries give `_more_tags` different meanings."""
    with contextlib.suppress(ImportError):
        from river import base
        getattr(base, estimator.__name__).register(estimator)


class NotFitted(UnknownModel, NotFittedError):  # type: ignore[misc]
    pass


class NoProbabilities(BadRequest, AttributeError):
    """scikit-learn asks with hasattr() whether a classifier has predict_proba."""


class NoWeights(BadRequest, AttributeError):
    """It asks in the same way whether an estimator has coef_."""


class WrongType(BadRequest, TypeError):
    pass
