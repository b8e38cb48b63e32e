"""All that can be known before a run of what a plugin's numbers depend on."""

from dataclasses import dataclass

from banditbench.provenance.builds import build_of, short_hash
from banditbench.provenance.digests import Digest
from banditbench.provenance.inputs import Input, InputKind

# These open files from C, where Python does not see it.
_UNSEEN_LIBRARIES = {"netCDF4", "h5py", "tables", "pyarrow", "polars", "duckdb", "cv2", "ctypes", "cffi"}
_UNSEEN_READERS = {"open_dataset", "load_dataset", "open_dataarray", "load_dataarray", "open_mfdataset", "read_hdf"}
_FILE_TIMES = {"getmtime", "getctime", "getatime", "st_mtime", "st_ctime", "st_atime", "st_mtime_ns", "st_ctime_ns"}
_MODULE_FINDERS = {"import_module", "__import__", "run_path", "run_module", "spec_from_file_location"}


@dataclass(frozen=True)
class Dependencies:
    """What some plugin objects depend on.

    Attributes:
        key: A digest of its code and data as loaded, of the whole source of its modules, and of its libraries.
        doubt: Why the key may miss something, as in "it holds a generator"; or "".
        libraries: The packages that it names.
    """

    key: str
    doubt: str
    libraries: frozenset[str]


def dependencies_of(*objects: object) -> Dependencies:
    digest = Digest(*objects)
    names = digest.reducer.names
    inputs = [Input(InputKind.FILE, str(file)) for file in (*digest.source_files, *sorted(digest.reducer.files))]
    if "argv" in names or "argparse" in digest.libraries:
        inputs.append(Input(InputKind.ARGUMENTS))
    libraries = [(name, build_of(name)) for name in sorted(digest.libraries)]
    key = short_hash(digest.text, [(each.name, each.state()) for each in inputs], libraries)
    return Dependencies(key, _doubt(digest), frozenset(digest.libraries))


def _doubt(digest: Digest) -> str:
    names = digest.reducer.names
    if digest.unreadable:
        return f"it holds {digest.unreadable[0]}"
    if readers := (digest.reducer.libraries & _UNSEEN_LIBRARIES) | (names & _UNSEEN_READERS):
        return f"it uses {min(readers)}, which reads files where Python cannot see it"
    if names & _FILE_TIMES:
        return "it reads the times of files"
    if names & _MODULE_FINDERS or {"sys", "modules"} <= names:
        return "it looks up modules by name"
    return ""
