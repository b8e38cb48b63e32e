import os

import pytest
from hypothesis import settings

from banditbench.execution.local import LocalExecutor, Work
from banditbench.system import cache as cache_folder

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def cache_of_this_session(tmp_path_factory):
    """Keeps the user's cache out of the tests. Parallel workers share what they compile, and so may sessions."""
    folder = tmp_path_factory.getbasetemp()
    shared = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BANDITBENCH_CACHE_DIR", os.environ.get("TESTS_CACHE_DIR") or str(shared / "cache"))
        yield


@pytest.fixture(scope="session", autouse=True)
def lasting_compilers(cache_of_this_session):
    """A compiler's process takes as long to start as to compile, so built-ins share some for the whole session."""
    call = LocalExecutor.call

    def shared_call(executor, work, task, parcel, *arguments, **options):
        chosen = lasting if work is Work.COMPILING and parcel.is_built_in else executor
        return call(chosen, work, task, parcel, *arguments, **options)

    with LocalExecutor(2) as lasting, pytest.MonkeyPatch.context() as patch:
        patch.setattr(LocalExecutor, "call", shared_call)
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache without finished runs, which shares the session's machine code. Gives its folder of runs."""
    (folder := tmp_path / "cache").mkdir()
    for section in (cache_folder.Section.CODE, cache_folder.Section.FUNCTIONS):
        (shared := cache_folder.directory() / section).mkdir(parents=True, exist_ok=True)
        if os.name != "nt":  # there a link needs privileges, so the code is compiled again
            (folder / section).symlink_to(shared)
    monkeypatch.setenv("BANDITBENCH_CACHE_DIR", str(folder))
    return folder / "units"
