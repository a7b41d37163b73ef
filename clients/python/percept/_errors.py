class Error(Exception):
    """`code` is the protocol's. From `learn`, `learned` counts the examples that were acknowledged first."""

    code = "system"
    learned = 0


class BadRequest(Error, ValueError):
    code = "bad_request"


class UnknownModel(Error, LookupError):
    code = "unknown_model"


class ModelExists(Error):
    code = "model_exists"


class Forbidden(Error, PermissionError):
    code = "forbidden"


class NoDaemon(Error, ConnectionError):
    code = "no_daemon"


class Timeout(Error, TimeoutError):
    code = "timeout"


def error_for(code: str, message: str) -> Error:
    kinds = (BadRequest, UnknownModel, ModelExists, Forbidden, NoDaemon, Timeout)
    error = next((kind for kind in kinds if kind.code == code), Error)(message)
    error.code = code
    return error
