"""Wherever the libraries lie, and under any Python, plugins compile, runs are reused and results merge."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_numbers, cli, write, write_plugin, write_suite

import banditbench
from banditbench.provenance.origins import Origin, origin_of_globals

PLUGIN = """
import dataclasses, enum, functools, typing
from pathlib import Path
HERE = Path(__file__).parent
class Mood(enum.Enum):
    BOLD = 2.0
class Span(typing.NamedTuple):
    low: float = 0.0
@dataclasses.dataclass(frozen=True)
class Settings:
    scale: float = 1.0
@functools.singledispatch
def doubled(x): return 2 * x
@functools.cache
def start(): return doubled(Span().low) + 0 * len(HERE.name)
class Mine(IndexPolicy):
    name = "mine"
    compiled = True
    def __init__(self, problem: Problem, scale: float = 1.0) -> None:
        super().__init__(problem)
        self.settings = Settings(scale * Mood.BOLD.value + start())
    def index(self, arm: int, t: int) -> float:
        # numpy must be known for a library, wherever it is
        return self.means[arm] + self.settings.scale * np.sqrt(math.log(t) / self.pulls[arm])
"""
OTHER_PYTHONS = [each for each in os.environ.get("OTHER_PYTHONS", "").split(os.pathsep) if each]


def played_twice(python, name, seed, env):
    """Run a suite in a folder of its own, and again from the cache."""
    write_plugin(f"{name}/my.py", PLUGIN)
    suite = write_suite(f"{name}/s.toml", '["mine", "ucb1"]', top='plugins = ["my.py"]')
    for reused in (0, 8):
        command = [python, "-m", "banditbench", "suite", "run", suite, "--seed", str(seed), "-o", f"{name}.nc"]
        done = subprocess.run(command, env=os.environ | env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        results = banditbench.load(f"{name}.nc")
        assert results.attrs["reused_runs"] == reused and (results.engine == "compiled").all(), done.stdout
    return f"{name}.nc"


def assert_like_this_installation(python, env):
    ours, theirs = played_twice(sys.executable, "ours", 0, {}), played_twice(python, "theirs", 1, env)
    merged = banditbench.merge(ours, theirs)
    assert merged.sizes["run"] == 8
    assert_same_numbers(banditbench.load(theirs), banditbench.run("ours/s.toml", seed=1, cache=False))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["PYTHONPATH", "a .pth file", "the user's site"])
def test_libraries_outside_the_environments_own_folder(cache, way):
    venv.create("bare", system_site_packages=way == "the user's site")
    paths = {"base": Path("bare").resolve(), "platbase": Path("bare").resolve(), "userbase": Path("user").resolve()}
    python = Path(sysconfig.get_path("scripts", "venv", paths), "python")
    ours = [Path(np.__file__).parents[1], *site.getsitepackages()]
    adding = "".join(f"import site; site.addsitedir({str(each)!r})\n" for each in ours)
    env = {}
    if way == "PYTHONPATH":
        write("hooks/sitecustomize.py", adding)  # an editable install needs its .pth file read
        env = {"PYTHONPATH": os.pathsep.join([os.environ.get("PYTHONPATH", ""), "hooks", *map(str, ours)])}
    elif way == "a .pth file":
        write(Path(sysconfig.get_path("purelib", "venv", paths), "ours.pth"), adding)
    else:
        write(Path(sysconfig.get_path("purelib", sysconfig.get_preferred_scheme("user"), paths), "ours.pth"), adding)
        env = {"PYTHONUSERBASE": str(paths["userbase"])}
    assert_like_this_installation(python, env)


@pytest.mark.slow
@pytest.mark.parametrize("python", OTHER_PYTHONS)
def test_other_versions_of_python(cache, python):
    assert_like_this_installation(python, {})


@pytest.mark.parametrize(
    ("files", "origin"),
    [
        ({"lib/it-1.dist-info/RECORD": "it/__init__.py,,"}, Origin.LIBRARY),
        ({"lib/another_name-1.dist-info/RECORD": "it/__init__.py,,"}, Origin.LIBRARY),
        ({"lib/it-1.dist-info/RECORD": "__editable__.it.pth,,"}, Origin.PLUGIN),
        ({"lib/it.egg-info/top_level.txt": "it"}, Origin.PLUGIN),
        ({"dist-packages/other-1.egg-info/top_level.txt": "it"}, Origin.LIBRARY),
        ({"site-packages/other-1.dist-info/RECORD": "other.py,,"}, Origin.PLUGIN),
    ],
)
def test_a_library_is_what_a_distribution_installed(files, origin):
    [folder] = {write(name, text).parts[0] for name, text in files.items()}
    file = write(f"{folder}/it/__init__.py", "").resolve()
    assert origin_of_globals({"__name__": "it", "__file__": str(file)}) is origin


def test_a_helper_called_as_a_standard_module_is_the_plugins_own(cache):
    source = "import sched\nclass Mine(Policy):\n name = 'mine'\n def select(self, t, rng): return sched.ARM"
    suite = write_suite(policies='["mine"]', top=f'plugins = ["{write_plugin("my.py", source)}"]')
    for arm in (1, 2):
        write("sched.py", f"ARM = {arm}")
        shutil.rmtree("results", ignore_errors=True)
        cli("suite", "run", suite, env={"PYTHONSAFEPATH": "1"})
        assert (banditbench.load("results/small.nc").pulls.sel(arm=arm) == 300).all()
