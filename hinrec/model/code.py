"""Importing a user's Python file, so that its classes can be compared, fitted or opened."""

import inspect
import sys
from importlib.util import module_from_spec, spec_from_file_location
from os import PathLike
from pathlib import Path

from hinrec.errors import RequestError


def classes_in(file: str | PathLike[str], *bases: type) -> list[type]:
    """Run the file, and list the concrete subclasses of `bases` that it defines.

    It can import its neighbours, and takes no other module's place.
    """
    path = Path(file)
    spec = spec_from_file_location(f"hinrec_own_{path.stem}", path)
    if path.suffix != ".py" or not path.is_file() or not (spec and spec.loader):
        raise RequestError(f"{path} is not a Python file. Give the file that holds your model.")
    sys.path.append(str(path.resolve().parent))
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (ImportError, SyntaxError, TypeError) as error:
        raise RequestError(f"Cannot make a model from {path}: {error}") from error
    own = (c for c in vars(module).values() if inspect.isclass(c) and c.__module__ == spec.name)
    return [kind for kind in own if issubclass(kind, bases) and not inspect.isabstract(kind)]
