"""A plugin's own numba functions see the globals of the run that calls them."""

import sys

import numba
import pytest
from support import SWITCH, run, write_plugin

from banditbench import Policy
from banditbench.provenance.snapshots import Snapshot

ARM = 1


@numba.njit
def arm():
    return ARM


@numba.njit
def arm_after(steps):
    return arm() if steps == 0 else arm_after(steps - 1)


@numba.njit("float64(float64)")
def halved(x):
    return x / 2


@numba.njit
def quartered(x):
    return halved(halved(x))


class Calls(Policy):
    name = "calls"

    def select(self, t, rng):
        return arm_after(2)


def test_a_global_that_changed_after_the_first_call_is_seen(monkeypatch):
    assert arm_after(2) == 1
    for value in (2, 0, 2):
        monkeypatch.setattr(sys.modules[__name__], "ARM", value)
        assert (run(SWITCH, [Calls], jobs=1, compiled=False).pulls.sel(arm=value) == 300).all()


def test_equal_copies_share_their_machine_code():
    snapshot, entry_points = Snapshot(arm), []
    for _ in range(2):
        with snapshot.copy() as copy:
            assert copy() == 1 and copy is not arm
            entry_points.append(copy.overloads[()].entry_point)
    assert entry_points[0] is entry_points[1]


def test_declared_signatures_are_kept():
    with Snapshot(halved).copy() as copy:
        assert copy(3) == 1.5 and copy.signatures == [(numba.float64,)]
    with Snapshot(quartered).copy() as copy:
        assert copy(3) == 0.75
    with Snapshot(halved).copy() as copy, pytest.raises(TypeError, match="no signature"):
        copy("three")


def test_numbas_own_cache_is_not_written(tmp_path):
    source = """
    import numba
    @numba.njit(cache=True)
    def odd(t): return t % 2
    class Mine(Policy):
        name = "mine"
        def select(self, t, rng): return odd(t)
    """
    plugin = write_plugin("my.py", source)
    for jobs in (1, 2):
        assert (run(SWITCH, ["mine"], plugins=plugin, jobs=jobs).pulls.values == [150, 150, 0]).all()
    assert not list(tmp_path.rglob("*.nbi"))


EXTENSIONS = {
    "jitclass": "@numba.experimental.jitclass([('arm', numba.int64)])\nclass It:\n def __init__(self): self.arm = 2\n"
    "def pick(): return It().arm",
    "overload": "@numba.extending.register_jitable\ndef two(): return 2\n@numba.njit\ndef pick(): return two()",
}


@pytest.mark.parametrize("name", EXTENSIONS)
def test_numbas_extensions_work_and_are_not_cached(name):
    policy = "class Mine(Policy):\n name = 'mine'\n def select(self, t, rng): return pick()"
    plugin = write_plugin("my.py", f"import numba, numba.experimental, numba.extending\n{EXTENSIONS[name]}\n{policy}")
    for _ in range(2):
        results = run(SWITCH, ["mine"], plugins=plugin, jobs=2, cache=True)
        assert (results.pulls.sel(arm=2) == 300).all() and results.attrs["reused_runs"] == 0
