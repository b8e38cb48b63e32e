"""Result files: NetCDF4, written whole or not at all."""

import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from banditbench.errors import InputError
from banditbench.results.schema import FORMAT_VERSION
from banditbench.storage import replacing

if TYPE_CHECKING:
    import xarray as xr

_MAGIC = (b"\x89HDF", b"CDF")
_ESSENTIAL = ("regret", "final_regret", "status", "reason", "engine", "told", "horizon", "oracle")


def load(path: str | os.PathLike[str]) -> "xr.Dataset":
    """Read a result file into memory. Its labels can then be combined in one `.sel` call."""
    import xarray as xr

    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file")
    try:
        dataset = xr.load_dataset(Path(path), engine="netcdf4", decode_times=False, decode_timedelta=False)
    except (OSError, RuntimeError, ValueError, AttributeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: it is not a NetCDF file, or is truncated or damaged ({cause})") from None
    if "format_version" not in dataset.attrs or "suite" not in dataset.attrs:
        raise InputError(f"{path}: it is a NetCDF file, but not a banditbench result")
    if str(dataset.attrs["format_version"]) != str(FORMAT_VERSION):
        raise InputError(f"{path}: it has result format {dataset.attrs['format_version']}; upgrade banditbench")
    if missing := [name for name in _ESSENTIAL if name not in dataset.variables]:
        raise InputError(f"{path}: this banditbench result lacks the variable '{missing[0]}'")
    # Text of fixed width would cut any longer label that is later put beside it.
    texts = {name: each.astype(object) for name, each in dataset.variables.items() if each.dtype.kind == "U"}
    return finished(dataset.assign(texts).drop_encoding())


def finished(dataset: "xr.Dataset") -> "xr.Dataset":
    """The dataset as users get it."""
    import banditbench.accessor  # noqa: F401
    from banditbench.results.label_index import with_label_indexes

    return with_label_indexes(dataset)


def check_writable(path: Path) -> None:
    """Make the folder for `path`, and find out now whether a file can be written there."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: it is a folder; give a file name")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"{path}: cannot write there: it is read-only, or not a regular file")
    except OSError as error:
        cause = "a file is in the way of its folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{path}: cannot write there: {cause}") from None


def check_result_path(path: Path) -> None:
    check_writable(path)
    if path.exists() and path.stat().st_size:
        with path.open("rb") as file:
            if not file.read(4).startswith(_MAGIC) and path.suffix != ".nc":
                raise InputError(f"{path}: it exists and is not a result file; choose another name")


def save(dataset: "xr.Dataset", path: Path, keep_earlier: bool = False) -> Path | None:
    """With `keep_earlier`, a different result at `path` moves aside first, to the path that is returned."""
    numeric = [name for name, each in dataset.data_vars.items() if each.dtype.kind in "fi" and each.ndim > 2]
    encoding = {name: {"zlib": True, "complevel": 1} for name in numeric}
    with writing(path) as temporary:
        dataset.drop_encoding().to_netcdf(temporary, engine="netcdf4", encoding=encoding)
        if keep_earlier and path.exists() and _digest_in(path) != dataset.attrs["digest"]:
            made = time.strftime("%Y%m%d-%H%M%S", time.localtime(path.stat().st_mtime))
            names = (path.with_name(f"{path.stem}.{made}{f'-{n}' if n else ''}.nc") for n in itertools.count())
            return path.resolve().rename(next(name for name in names if not name.exists()))
    return None


def _digest_in(path: Path) -> str | None:
    import netCDF4

    with suppress(OSError, RuntimeError, AttributeError), netCDF4.Dataset(path) as file:
        return str(file.digest)
    return None


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """A temporary path whose content replaces `path` in one step, so a failure leaves the old file whole."""
    try:
        with replacing(path.resolve(), durable=True) as temporary:
            yield temporary
    except (OSError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot write it; is the disk full? ({cause})") from None
