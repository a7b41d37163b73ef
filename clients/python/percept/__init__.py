"""The client of perceptd, the online-learning daemon."""

from ._classifier import Classifier
from ._client import Client
from ._errors import BadRequest, Error, Forbidden, ModelExists, NoDaemon, Timeout, UnknownModel
from ._local import local
from ._predictions import Predictions
from ._replica import Replica
from ._subscription import Subscription

__all__ = ["BadRequest", "Classifier", "Client", "Error", "Forbidden", "ModelExists", "NoDaemon", "Predictions",
           "Replica", "Subscription", "Timeout", "UnknownModel", "local"]
