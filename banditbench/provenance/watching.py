"""Sees what a plugin reads while it runs, through Python's audit events and a few wrapped functions."""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from banditbench.provenance import private_modules
from banditbench.provenance.inputs import Input, InputKind
from banditbench.provenance.origins import PRIVATE, Origin, is_installed, origin_of_globals

_UNSEEN = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"), "starts a process"),
    **dict.fromkeys(("os.fork", "_posixsubprocess.fork_exec", "_winapi.CreateProcess"), "starts a process"),
    **dict.fromkeys(("socket.connect", "socket.sendto", "socket.bind"), "uses the network"),
    "sqlite3.connect": "opens a database",
    "builtins.input": "reads from the terminal",
}
# Python raises no audit event for these.
_FILE_TESTS = (
    (os, "stat"),
    (os, "lstat"),
    (os, "access"),
    *((os.path, name) for name in ("exists", "isfile", "isdir")),
)
_active: "Watch | None" = None


class Watch:
    """What plugins read inside `watching`.

    Attributes:
        states: Each input's digest, from just before it was first read.
        doubt: Why those may not be all that the outcome depends on, as in "it uses the network"; or "".
    """

    def __init__(self, files: Iterable[str]) -> None:
        self.states = {source: source.state() for source in (Input(InputKind.FILE, file) for file in files)}
        self.doubt = ""
        self._other_threads = {each.ident for each in threading.enumerate()}

    def note(self, kind: InputKind, name: str = "") -> None:
        if (source := Input(kind, name)) not in self.states and self._comes_from_a_plugin():
            self.states[source] = source.state()

    def note_path(self, kind: InputKind, path: Any) -> None:
        if isinstance(path, str | bytes | os.PathLike):  # else it is a file that is open already
            name = os.fsdecode(path)
            if not os.path.isabs(name):  # noqa: PTH117
                self.note(InputKind.WORKING_FOLDER)
            self.note(kind, os.path.join(os.getcwd(), name))  # noqa: PTH109, PTH118

    def note_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            path, _, flags = arguments
            if isinstance(path, str) and _is_importing(_caller()):
                self._note_import(Path(path))
            elif not flags & (os.O_WRONLY | os.O_TRUNC):
                self.note_path(InputKind.FILE, path)
                if _is_a_stream(path) and self._comes_from_a_plugin():
                    self.doubt = f"it reads {os.fsdecode(path)}, which is not a regular file"
        elif event in ("os.listdir", "os.scandir"):
            self.note_path(InputKind.FOLDER, "." if arguments[0] is None else arguments[0])
        elif event in _UNSEEN and self._comes_from_a_plugin():
            self.doubt = f"it {_UNSEEN[event]}"

    def finish(self) -> None:
        for source, state in self.states.items():
            if source.state() != state:
                self.doubt = self.doubt or f"{source} changed while it ran"
        for name, module in list(sys.modules.items()):  # which of them it used cannot be seen, so all count
            if "." not in name and _is_installed_library(name, getattr(module, "__dict__", {})):
                library = Input(InputKind.LIBRARY, name)
                self.states[library] = library.state()

    def _note_import(self, file: Path) -> None:
        """A module that is imported in the middle of a run, or the data of a package. Libraries count as a whole."""
        if file.parent.name == "__pycache__":  # the source is not opened if its bytecode looks current
            file = file.parents[1] / f"{file.name.partition('.')[0]}.py"
        if file.suffix != ".py" or not is_installed(str(file)):
            source = Input(InputKind.FILE, str(file.absolute()))
            self.states.setdefault(source, source.state())

    def _comes_from_a_plugin(self) -> bool:
        """Not from banditbench or numba, nor from a library that is being imported."""
        frame = _caller()
        while frame:
            if _is_importing(frame):
                return False
            name = str(frame.f_globals.get("__name__"))
            if name.startswith(("banditbench.", "numba.")) and PRIVATE not in frame.f_globals:
                return False
            if _is_plugin_code(frame):
                return True
            frame = frame.f_back
        return threading.get_ident() not in self._other_threads  # a thread that the plugin started


@contextmanager
def watching(files: Iterable[str]) -> Iterator[Watch]:
    """`files` are known to be read already."""
    global _active
    _listen()
    with private_modules.lock, ExitStack() as patches:
        watch = Watch(files)
        for owner, name in _FILE_TESTS:
            patches.enter_context(_spied_on(owner, name, lambda path=None, *_: watch.note_path(InputKind.FILE, path)))
        environment = type(os.environ)
        patches.enter_context(
            _spied_on(environment, "__getitem__", lambda _, key: watch.note(InputKind.VARIABLE, os.fsdecode(key)))
        )
        patches.enter_context(_spied_on(environment, "__iter__", lambda _: watch.note(InputKind.VARIABLE_NAMES)))
        _active = watch
        try:
            yield watch
        finally:
            _active = None
    watch.finish()


_busy = threading.local()  # noting an input reads files too


def _unless_busy(note: Callable[..., None], *arguments: Any) -> None:
    if getattr(_busy, "noting", False):
        return
    _busy.noting = True
    try:
        note(*arguments)
    finally:
        _busy.noting = False


@functools.cache
def _listen() -> None:
    """An audit hook cannot be removed, so one serves every watch."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _active is not None and (event in _UNSEEN or event in ("open", "os.listdir", "os.scandir")):
            _unless_busy(_active.note_event, event, arguments)

    sys.addaudithook(hook)


@contextmanager
def _spied_on(owner: object, name: str, note: Callable[..., None]) -> Iterator[None]:
    original = getattr(owner, name)

    @functools.wraps(original)
    def spy(*arguments: Any, **keywords: Any) -> Any:
        if _active is not None:
            _unless_busy(note, *arguments)
        return original(*arguments, **keywords)

    setattr(owner, name, spy)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _caller() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals is globals():
        frame = frame.f_back
    return frame


def _is_importing(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_filename.startswith("<frozen importlib")


def _is_plugin_code(frame: FrameType) -> bool:
    return origin_of_globals(frame.f_globals) is Origin.PLUGIN


def _is_a_stream(path: Any) -> bool:
    """Such as a pipe or a device, whose content cannot be looked at without taking it."""
    if not isinstance(path, str | bytes | os.PathLike):
        return False
    file = Path(os.fsdecode(path))
    return file.exists() and not (file.is_file() or file.is_dir())


def _is_installed_library(name: str, namespace: dict[str, Any]) -> bool:
    is_an_alias = getattr(namespace.get("__spec__"), "name", None) != name  # Cython leaves some for a package's parts
    if name in sys.stdlib_module_names or is_an_alias or not namespace.get("__file__"):
        return False
    return origin_of_globals(namespace) is Origin.LIBRARY
