"""The client of perceptd, the online-learning daemon."""

from typing import TYPE_CHECKING, Any

from ._choices import Choice
from ._client import Client
from ._errors import BadRequest, Error, Forbidden, ModelExists, NoDaemon, Timeout, UnknownModel
from ._local import local
from ._predictions import Predictions
from ._replica import Replica
from ._subscription import Subscription

if TYPE_CHECKING:
    from ._classifier import Classifier
    from ._regressor import Regressor

__all__ = ["BadRequest", "Choice", "Classifier", "Client", "Error", "Forbidden", "ModelExists", "NoDaemon",
           "Predictions", "Regressor", "Replica", "Subscription", "Timeout", "UnknownModel", "local"]


def __getattr__(name: str) -> Any:
    """These load River and scikit-learn where they are installed, which takes a second, so that is put off."""
    if name == "Classifier":
        from ._classifier import Classifier
        return Classifier
    if name == "Regressor":
        from ._regressor import Regressor
        return Regressor
    raise AttributeError(f"module 'percept' has no attribute {name!r}")
