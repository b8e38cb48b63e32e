"""The operations that compile, each written once and checked against Python's own answer in the tests.

Most are ordinary Python under `@implements`, which is translated as a plugin's is. There `raise ValueError("why")`
stops the run, `raise Unlisted` declines the arguments, and a test of a type costs nothing when the code runs.
A `@rule` or a `@step` writes plain Python itself, for what Python cannot say.
"""

import pkgutil
import sys
from importlib import import_module

_OF_LIBRARY = {"special": "scipy.special", "distributions": "scipy.stats"}


def list_all() -> bool:
    """Import the modules here, and say whether any was new. SciPy is slow to import, so that waits for a plugin."""
    modules = (each.name for each in pkgutil.iter_modules(__path__))
    wanted = [f"{__name__}.{name}" for name in modules if _OF_LIBRARY.get(name, "numpy") in sys.modules]
    return bool([import_module(name) for name in wanted if name not in sys.modules])
