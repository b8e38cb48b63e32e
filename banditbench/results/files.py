"""Result files: NetCDF4, written whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from banditbench.api.errors import InputError, located
from banditbench.model.variables import PER_POLICY, PER_SCENARIO
from banditbench.results.formats import up_to_date
from banditbench.system.outputs import FileKind, moved_aside, writing

if TYPE_CHECKING:
    import xarray as xr

_MARKS = {"format_version", "suite"}  # attributes that every result has
_ESSENTIAL = ("regret", "final_regret", "status", "reason", "engine", "told", "horizon", "oracle")
_DAMAGE = (OSError, RuntimeError, ValueError, AttributeError)


def read(path: Path) -> "xr.Dataset":
    import xarray as xr

    with located(path):
        path = path.expanduser()
        if not path.is_file():
            raise InputError("there is no such file")
        try:
            source = path if _netcdf_can_open(path) else path.read_bytes()
            dataset = xr.load_dataset(source, engine="netcdf4", decode_times=False, decode_timedelta=False)
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"it is not a NetCDF file, or is truncated or damaged ({cause})") from None
        if not _MARKS.issubset(dataset.attrs):
            raise InputError("it is a NetCDF file, but not a banditbench result")
        dataset = up_to_date(dataset)
        if missing := [name for name in _ESSENTIAL if name not in dataset.variables]:
            raise InputError(f"this banditbench result lacks the variable '{missing[0]}'")
    # Text of fixed width would cut any longer label that is later put beside it.
    texts = {name: each.astype(object) for name, each in dataset.variables.items() if each.dtype.kind == "U"}
    return dataset.assign(texts).set_coords(_unmarked_labels(dataset)).drop_encoding()


def save(dataset: "xr.Dataset", path: Path, inputs: Iterable[Path] = (), keep_earlier: bool = False) -> Path | None:
    """With `keep_earlier`, a different result at `path` moves aside first, to the path that is returned."""
    spaced = [name for name in dataset.coords if " " in str(name)]
    plain = dataset.reset_coords(spaced).drop_encoding()
    encoding = {name: _encoding(str(name), each) for name, each in plain.variables.items()}
    with writing(path, RESULT, inputs) as temporary:
        if _netcdf_can_open(temporary):
            plain.to_netcdf(temporary, engine="netcdf4", encoding=encoding)
        else:
            temporary.write_bytes(plain.to_netcdf(engine="netcdf4", encoding=encoding))
        if keep_earlier and path.exists() and _attributes_in(path).get("digest") != dataset.attrs["digest"]:
            return moved_aside(path)
    return None


def _encoding(name: str, variable: "xr.Variable") -> dict[str, Any]:
    compressed = {"zlib": True, "complevel": 1}
    if variable.dtype == object:
        # As characters: xarray opens NetCDF's strings at a fixed width, and cuts longer ones to it when it saves.
        return {"dtype": "S1", **(compressed if variable.size > 100 else {})}
    return compressed if variable.ndim > 2 else {}


def _unmarked_labels(dataset: "xr.Dataset") -> list[str]:
    """A file lists its coordinates with spaces between them, and spells accents in one way. Other names drop out."""
    along_one = [str(name) for name, each in dataset.data_vars.items() if each.dims in (PER_SCENARIO, PER_POLICY)]
    return [name for name in along_one if " " in name or not name.isascii()]


def _netcdf_can_open(path: Path) -> bool:
    """On Windows it misreads any other letters in a path, so such a file goes through memory."""
    return os.name != "nt" or str(path.absolute()).isascii()


def _attributes_in(path: Path) -> dict[str, Any]:
    """Empty, if it is no NetCDF file."""
    import netCDF4

    try:
        opened = netCDF4.Dataset(path) if _netcdf_can_open(path) else netCDF4.Dataset("file", memory=path.read_bytes())
        with opened as file:
            return dict(vars(file))
    except _DAMAGE:
        return {}


RESULT = FileKind("result file", lambda path: _MARKS.issubset(_attributes_in(path)))
