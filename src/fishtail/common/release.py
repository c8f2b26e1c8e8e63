"""Which release of Fishtail this is."""

import importlib.metadata


def release() -> str:
    try:
        return importlib.metadata.version("fishtail")
    except importlib.metadata.PackageNotFoundError:
        return "from source"
