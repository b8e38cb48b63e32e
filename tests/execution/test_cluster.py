"""A real Dask cluster on this machine's loopback address."""

import os
import pickle
import socket
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from support import SWITCH, UNIT_ROOT, assert_same_numbers, cli, run, surveyed, write, write_plugin, write_suite

import banditbench
from banditbench import InputError
from banditbench.execution import remote
from banditbench.execution.local import LocalExecutor
from banditbench.execution.modes import ModeChooser
from banditbench.execution.parcels import Parcel

LOOSE = """
import helper
class Plain(Policy):
    name = "plain"
    def select(self, t, rng):
        return helper.draw(rng)
class Fast(Plain):
    name = "fast"
    compiled = True
"""


def local_cluster(workers):
    loopback = {"dashboard_address": "127.0.0.1:0"}
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        protocol="tcp://",
        processes=True,
        dashboard_address=None,
        scheduler_kwargs=loopback,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as started, Client(started, set_as_default=False) as connected:
        yield connected


def test_results_equal_the_local_ones_with_loose_plugins(client):
    write("helper.py", "def draw(rng): return rng.integers(0, 2)")
    write_plugin("my.py", LOOSE)
    suite = write_suite(policies='["ucb1", "plain", "fast"]', top='plugins = ["my.py"]')
    cli("suite", "run", suite, "--scheduler", client.scheduler.address, "--no-cache", "-o", "a.nc")
    played = banditbench.load("a.nc")
    assert played.engine.values.tolist() == [["compiled", "interpreted", "compiled"]]
    assert_same_numbers(played, banditbench.run(suite, cache=False))
    assert "play" in client.cluster.scheduler.task_prefixes


def test_a_killed_worker_changes_nothing(client):
    expected = run(UNIT_ROOT, ["ar-ucb"], 100_000, 300)
    victim, pid = next(iter(client.run(os.getpid).items()))

    def kill_when_busy():
        while not client.processing().get(victim):
            time.sleep(0.01)
        os.kill(pid, 9)

    killer = threading.Thread(target=kill_when_busy, daemon=True)
    killer.start()
    assert_same_numbers(run(UNIT_ROOT, ["ar-ucb"], 100_000, 300, scheduler=client), expected)
    killer.join(30)
    client.wait_for_workers(2)
    assert victim not in client.nthreads()


def test_a_worker_with_another_version_is_refused(client):
    def pretend(version):
        import banditbench

        banditbench.__version__ = version

    client.run(pretend, "0.9")
    try:
        with pytest.raises(InputError, match=r"has another version of banditbench: 0\.9"):
            run(SWITCH, ["ucb1"], scheduler=client)
    finally:
        client.run(pretend, banditbench.__version__)


def test_a_worker_with_another_processor_compiles_for_itself():
    survey = surveyed(write_suite(policies='["ucb1"]'))
    parcel = Parcel(pair := survey.pairs[0].pair)
    with LocalExecutor(1) as executor:
        [mode] = ModeChooser(executor, survey.scenarios).modes([pair], [0])
        expected = executor.play(parcel, range(2), mode)
    foreign = replace(mode, code=replace(mode.code, host="another", object_file=b""))
    block = remote.play(pickle.dumps((parcel, range(2), foreign)), remote.Session("it", remote.versions_here([]), None))
    remote.end_session("it")
    assert block.engine == "compiled" and (block.arrays["regret"] == expected.arrays["regret"]).all()


def test_no_workers_is_an_error():
    with local_cluster(0) as empty:
        printed = cli("suite", "run", write_suite(), "--scheduler", empty.scheduler_address, "--wait", "1", status=2)
    assert "no workers for 1 s" in printed and not Path("results/small.nc").exists()


def test_an_unreachable_scheduler_is_an_error():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, and not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert f"scheduler {address}: cannot reach it" in cli(
            "suite", "run", write_suite(), "--scheduler", address, status=2
        )
