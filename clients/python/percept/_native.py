from pathlib import Path


def native_path(name: str) -> str:
    """The package's own copy of a program or a library if pip brought one, or else the name, to be searched for."""
    own = Path(__file__).parent / "native" / name
    return str(own) if own.exists() else name
