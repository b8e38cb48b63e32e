"""Sizes that are legal, sizes that are refused, and the limits of containers and batch jobs."""

import os
import subprocess
from pathlib import Path

import pytest
from support import SWITCH, command, run, write, write_suite

from banditbench import InputError, Policy
from banditbench.system import limits

GB = 10**9


@pytest.fixture
def machine(monkeypatch):
    """64 cores and 100 GB, with control groups under ./groups."""
    monkeypatch.setattr(limits, "_MEMBERSHIP", Path("membership"))
    monkeypatch.setattr(limits, "_CONTROL_GROUPS", Path("groups"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(limits.psutil, "virtual_memory", lambda: type("Memory", (), {"available": 100 * GB}))
    for name in [each for each in os.environ if each.startswith("SLURM_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({}, 64, 100 * GB),
        (
            {
                "membership": "0::/",
                "groups/cpu.max": "max 100000",
                "groups/memory.max": "max",
                "groups/memory.current": "7",
            },
            64,
            100 * GB,
        ),
        (
            {
                "membership": "0::/job/step",
                "groups/job/cpu.max": "250000 100000",
                "groups/job/memory.max": f"{8 * GB}",
                "groups/job/memory.current": f"{3 * GB}",
                "groups/job/memory.stat": f"active_file 5\ninactive_file {GB}",
            },
            3,
            6 * GB,
        ),
        (
            {
                "membership": "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc",
                "groups/cpu,cpuacct/cpu.cfs_quota_us": "50000",
                "groups/cpu,cpuacct/cpu.cfs_period_us": "100000",
                "groups/memory/memory.limit_in_bytes": f"{2 * GB}",
                "groups/memory/memory.usage_in_bytes": f"{GB}",
            },
            1,
            GB,
        ),
    ],
    ids=["none", "no limit", "version 2, on a parent", "version 1"],
)
def test_control_groups_limit_cores_and_memory(machine, files, cores, memory):
    for name, text in files.items():
        write(name, text)
    assert (limits.usable_cores(), limits.free_memory()) == (cores, memory)


@pytest.mark.parametrize("memory", [{"SLURM_MEM_PER_NODE": "16000"}, {"SLURM_MEM_PER_CPU": "4000"}])
def test_a_slurm_job_limits_cores_and_memory(machine, monkeypatch, memory):
    for name, value in {"SLURM_CPUS_ON_NODE": "4", **memory}.items():
        monkeypatch.setenv(name, value)
    assert limits.usable_cores() == 4 and 0 < limits.free_memory() < 16_000 * 2**20


@pytest.mark.skipif(not hasattr(limits.psutil, "RLIMIT_AS"), reason="needs a limit on the address space")
def test_a_result_beyond_ulimit_is_refused():
    import resource

    done = subprocess.run(
        command("suite", "run", write_suite(runs=10**6)),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3 * GB, 3 * GB)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and "GB of memory" in done.stderr and "Traceback" not in done.stderr


def test_running_out_of_memory_all_the_same_is_explained(monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("banditbench.results.assembly.Assembly.dataset", exhausted)
    with pytest.raises(InputError, match="not enough memory"):
        run(SWITCH, ["ucb1"])


class Unbuildable(Policy):
    name = "unbuildable"

    def __init__(self, problem, number: int = 0):
        Path("built").touch()


def test_a_huge_sweep_is_refused_before_any_plugin_is_built():
    scenarios = {**SWITCH, "sweep": {"query_cost": list(range(300))}}
    with pytest.raises(InputError, match="GB of memory"):
        run(scenarios, [{"name": Unbuildable, "sweep": {"number": list(range(300))}}], runs=10**6)
    assert not Path("built").exists()


@pytest.mark.parametrize(
    ("scenario", "policy", "size"),
    [
        ({"environment": "piecewise", "means": [[0.25, 0.75]]}, "fixed", {"horizon": 10**9, "runs": 1}),
        (SWITCH, "ucb1", {"horizon": 2, "runs": 10**6}),
        ({"environment": "piecewise", "means": [[0.5] * 10_000]}, "ucb1", {"horizon": 10_001, "runs": 1}),
        ({"environment": "autoregressive", "coefficients": [[1] + [1 / 64] * 64] * 2}, "ar-ucb", {"runs": 1}),
    ],
)
def test_the_sizes_that_users_bring_are_legal(scenario, policy, size):
    results = run(scenario, [policy], **size)
    assert (results.pulls.sum("arm") == results.horizon).all() and results.engine == "compiled"


@pytest.mark.parametrize(
    ("size", "message"),
    [({"horizon": 10**13}, "horizon: should be less"), ({"runs": 10**8}, "needs .* GB of memory.*lower `checkpoints`")],
)
def test_what_is_too_large_is_refused_at_once(size, message):
    with pytest.raises(InputError, match=message):
        run(SWITCH, ["ucb1", "exp3", "uniform"], **size)


def test_ten_times_the_horizon_leaves_the_result_the_same_size():
    short, long = (run(SWITCH, ["sw-ucb[window=50]"], horizon) for horizon in (10_000, 100_000))
    assert short.nbytes == long.nbytes
