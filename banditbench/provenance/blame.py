"""Words an error that a plugin raised."""

import traceback
from pathlib import Path

from banditbench.api.errors import InputError
from banditbench.provenance.origins import Origin, origin_of_globals

_CORE = __name__.partition(".")[0]


def cause_of(error: BaseException) -> str:
    """An InputError is worded for users already."""
    return str(error) if isinstance(error, InputError) else explained(error)


def explained(error: BaseException) -> str:
    """One line: what the error was, and the plugin's line that raised it."""
    places = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in (_CORE, "importlib")
    ]
    own = [place for place in places if origin_of_globals(place[0].f_globals) is not Origin.LIBRARY]
    if not own:
        return f"{type(error).__name__}: {error}"
    frame, line = own[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.f_code.co_filename).name}, line {line})"
