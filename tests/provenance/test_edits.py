"""After any edit a run gives the new numbers, and without one it is reused or says why not."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support import SWITCH, cli, run, write, write_plugin, write_suite

import banditbench
from banditbench import Policy

TEMPLATE = """
import functools, os, sys
from pathlib import Path
HERE = Path(__file__).parent
{top}
class Mine(Policy):
    name = "mine"
    compiled = {compiled}
    def __init__(self, problem): {init}
    def select(self, t, rng): return {select} if t > 250 else 0
"""
DECORATED = """
def shifted(by):
    def decorate(f):
        @functools.wraps(f)
        def wrapper(): return f() + by
        return wrapper
    return decorate
@shifted(VALUE)
def pick(): return 0
"""
DISPATCHED = "@functools.singledispatch\ndef pick(x): return 0\n@pick.register\ndef _(x: int): return VALUE"
SLOTTED = (
    "class Setting:\n __slots__ = ('arm',)\n def __init__(self): self.arm = int(os.environ['ARM'])\nIT = Setting()"
)
READ = "int((HERE / 'arm.txt').read_text())"
THREADED = "from concurrent.futures import ThreadPoolExecutor\ndef read():\n with ThreadPoolExecutor() as pool:\n"
THREADED += "  return int(pool.submit(np.loadtxt, 'arm.txt').result())"
EDITS = {
    "a decorator's argument": {"top": DECORATED, "select": "pick()"},
    "a decorator's argument, compiled": {"top": DECORATED, "select": "pick()", "compiled": True},
    "a constant read from a file, compiled": {"top": f"ARM = {READ}", "select": "ARM", "compiled": True},
    "a global that __init__ sets, compiled": {"init": f"global ARM; ARM = {READ}", "select": "ARM", "compiled": True},
    "a module kept in a field": {"top": "import cfg", "init": "self.cfg = cfg", "select": "self.cfg.ARM"},
    "a module imported late": {"top": "def pick():\n import cfg\n return cfg.ARM", "select": "pick()"},
    "a module imported from a path that the run adds": {
        "top": "def pick():\n sys.path.append('deep')\n import setting\n return setting.ARM",
        "select": "pick()",
    },
    "a module that a pickle imports": {"top": "import pickle", "select": "pickle.loads(b'ccfg\\nARM\\n.')"},
    "a package's data": {"top": "import pkgutil", "select": "int(pkgutil.get_data('cfg', 'arm.txt'))"},
    "dispatch by name": {
        "top": "def fast(): return VALUE",
        "init": "self.rule = 'fast'",
        "select": "globals()[self.rule]()",
    },
    "singledispatch": {"top": DISPATCHED, "select": "pick(t)"},
    "a function's attribute": {"top": f"def pick(): return pick.arm\npick.arm = {READ}", "select": "pick()"},
    "a __slots__ field": {"top": SLOTTED, "select": "IT.arm"},
    "an open file": {"top": "FILE = open(HERE / 'arm.txt')", "select": "FILE.seek(0) + int(FILE.read())"},
    "an environment variable": {"select": "int(os.environ['ARM'])"},
    "a variable that was not set": {"select": "int(os.getenv('ONLY_LATER', '0'))"},
    "a copy of the environment": {"select": "int(t > 299 and dict(os.environ)['ARM'] or os.getenv('ARM'))"},
    "a file read in a method": {"select": READ},
    "a file read by NumPy": {"select": "int(np.load('arm.npy'))"},
    "a mapped file": {"top": "ARM = np.load('arm.npy', mmap_mode='r')", "select": "int(ARM)"},
    "a file read on a thread": {"top": THREADED, "select": "read()"},
    "a file's existence": {"select": "int((HERE / 'flags/1').exists())"},
    "a folder's listing": {"select": "len(os.listdir('flags')) - 1"},
    "a memoised loader": {"top": f"@functools.cache\ndef load(): return {READ}", "init": "load()", "select": "load()"},
}


def set_everything_to(value, monkeypatch):
    write("cfg.py", f"ARM = {value}")
    write("deep/setting.py", f"ARM = {value}")
    write("arm.txt", str(value))
    write(f"flags/{value}", "")
    np.save("arm.npy", value)
    monkeypatch.setenv("ARM", str(value))
    if value:
        monkeypatch.setenv("ONLY_LATER", "1")


def outcome(policy="mine", scenario=SWITCH, **options):
    """The plays of arm 1 in a run, and how many runs were reused."""
    results = run(scenario, [policy], runs=2, cache=True, **options)
    assert results.status.item() == "ok", results.reason.item()
    return int(results.pulls.sel(arm=1).min()), results.attrs["reused_runs"]


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_is_seen_and_the_rest_is_reused(cache, monkeypatch, edit, jobs):
    parts = {"top": "", "init": "pass", "compiled": False} | EDITS[edit]
    seen = []
    for value in (0, 1):
        set_everything_to(value, monkeypatch)
        plugin = write_plugin("my.py", TEMPLATE.format_map(parts).replace("VALUE", str(value)))
        seen.append(outcome(plugins=plugin, jobs=jobs))
    assert seen == [(0, 0), (50, 0)]
    assert outcome(plugins=plugin, jobs=jobs) == (50, 2)


def test_compiled_plugins_of_those_cases_are_compiled(cache, monkeypatch):
    set_everything_to(1, monkeypatch)
    for parts in (each for each in EDITS.values() if each.get("compiled")):
        plugin = write_plugin("my.py", TEMPLATE.format_map({"top": "", "init": "pass"} | parts).replace("VALUE", "1"))
        assert run(SWITCH, ["mine"], plugins=plugin).engine.item() == "compiled"


SAMPLER = """
class Sampler(Environment):
    name = "sampler"
    compiled = True
    def __init__(self, horizon, rng):
        rows = np.loadtxt("rows.txt")
        self.problem, self.gap = Problem(arms=2, horizon=horizon), rows[rng.integers(len(rows))]
    def reward(self, arm, rng): return 0.0
    def regret(self, arm, reward): return self.gap
"""


def test_a_drawn_environment_sees_an_edit_in_rows_that_its_first_run_does_not_sample(cache):
    options = {"horizon": 1, "runs": 30, "cache": True, "plugins": write_plugin("world.py", SAMPLER)}
    write("rows.txt", "1\n2\n")
    before = run({"environment": "sampler"}, ["fixed"], **options).final_regret.values.ravel()
    first = before[0]
    write("rows.txt", "1\n9\n" if first == 1 else "9\n2\n")
    after = run({"environment": "sampler"}, ["fixed"], **options).final_regret.values.ravel()
    assert after.tolist() == np.where(before == first, first, 9).tolist() and 9 in after


def test_the_same_relative_path_in_another_folder_is_another_file(cache, monkeypatch):
    source = TEMPLATE.format(top="", init="pass", compiled=False, select="int(open('arm.txt').read())")
    plugin = write_plugin("my.py", source).resolve()
    for value in (0, 1):
        monkeypatch.chdir(write(plugin.parent / f"in-{value}/arm.txt", str(value)).parent)
        assert outcome(plugins=plugin) == (50 * value, 0)


def test_an_edit_recomputes_only_the_plugin_that_it_is_in(cache):
    suite = write_suite(policies='["mine", "ucb1"]', top='plugins = ["my.py"]')
    reused = []
    for arm in (0, 0, 1):
        write_plugin("my.py", TEMPLATE.format(top="", init="pass", compiled=False, select=arm))
        cli("suite", "run", suite, "-o", "a.nc")
        reused.append(banditbench.load("a.nc").attrs["reused_runs"])
    assert reused == [0, 8, 4]


def test_rerun_sees_an_edit_inside_a_decorator(cache):
    source = TEMPLATE.format(top=DECORATED, init="pass", compiled=True, select="pick()")
    results = run(SWITCH, ["mine"], plugins=write_plugin("my.py", source.replace("VALUE", "0")))
    write_plugin("my.py", source.replace("VALUE", "1"))
    again = banditbench.rerun(results)
    assert again.changes == ["the code of mine"] and "in 4 of 4 runs" in again.differences[0]


def test_only_the_globals_that_a_notebooks_class_reads_count(cache):
    notebook = {"Policy": Policy, "__name__": "notebook", "arm": 0, "step": 1}
    source = "class Mine(Policy):\n name = 'mine'\n step = 0\n def select(self, t, rng): return arm + self.step"
    exec(source, notebook)

    def after(**edits):
        notebook.update(edits)
        return outcome(notebook["Mine"], jobs=1)

    assert [after(), after(step=2), after(arm=1)] == [(0, 0), (0, 2), (300, 0)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_imported_module_counts_as_it_is_loaded_whatever_its_file_says(cache, monkeypatch, jobs):
    source = "ARM = {}\nclass Mine(Policy):\n name = 'mine'\n def select(self, t, rng):\n  import lab\n  return lab.ARM"
    write_plugin("lab.py", source.format(0))
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    import lab

    try:
        write_plugin("lab.py", source.format(1))
        assert outcome(lab.Mine, jobs=jobs) == (0, 0)
        lab.ARM = 1
        assert outcome(lab.Mine, jobs=jobs) == (300, 0)
    finally:
        del sys.modules["lab"]


def test_a_library_that_is_installed_again_under_the_same_version_is_another_library(cache):
    source = TEMPLATE.format(top="import mylib", init="pass", compiled=False, select="mylib.arm()")
    arguments = (
        "suite",
        "run",
        write_suite(policies='["mine"]'),
        "--plugin",
        write_plugin("my.py", source),
        "-o",
        "a.nc",
    )
    write("site/mylib-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: mylib\nVersion: 1.0\n")
    seen = []
    for arm, installs in [(0, True), (0, False), (1, True), (2, False)]:
        if installs or arm:
            write("site/mylib.py", f"def arm(): return {arm}" + "\n" * arm)
        if installs:
            write("site/mylib-1.0.dist-info/RECORD", f"mylib.py,sha256={arm},9\n")
        cli(*arguments, env={"PYTHONPATH": os.pathsep.join(["site", os.environ.get("PYTHONPATH", "")])})
        results = banditbench.load("a.nc")
        seen.append((results.pulls.values[0, 0, 0].tolist(), results.attrs["reused_runs"]))
    assert seen == [([300, 0, 0], 0), ([300, 0, 0], 4), ([250, 50, 0], 0), ([250, 0, 50], 0)]


DOUBTS = {
    "starts a process": {
        "top": "import subprocess\nASK = [sys.executable, '-c', 'exit(int(open(\"arm.txt\").read()))']",
        "select": "subprocess.call(ASK) if t == 251 else int(os.environ['ARM'])",
    },
    "opens a database": {
        "top": "import sqlite3",
        "select": "sqlite3.connect('arm.db').execute('pragma user_version').fetchone()[0]",
    },
    "holds a Connection": {
        "top": "import sqlite3\nDB = sqlite3.connect('arm.db', check_same_thread=False)",
        "select": "DB.execute('pragma user_version').fetchone()[0]",
    },
    "uses load_dataset": {"top": "import xarray", "select": "int(xarray.load_dataset('arm.nc', engine='netcdf4').arm)"},
    "reads the times of files": {
        "select": "int(max(os.scandir('flags'), key=lambda f: (f.name, f.stat().st_mtime)).name)"
    },
    "looks up modules by name": {"top": "import importlib", "select": "importlib.import_module('c' + 'fg').ARM"},
}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("doubt", DOUBTS)
def test_what_cannot_be_keyed_is_not_cached_and_the_run_says_why(cache, monkeypatch, doubt):
    plugin = write_plugin("my.py", TEMPLATE.format_map({"top": "", "init": "pass", "compiled": False} | DOUBTS[doubt]))
    suite = write_suite(policies='["mine", "ucb1"]', runs=1, top='plugins = ["my.py"]')
    for value in (0, 1):
        set_everything_to(value, monkeypatch)
        xr.Dataset({"arm": value}).to_netcdf("arm.nc")
        with closing(sqlite3.connect("arm.db")) as database:
            database.execute(f"pragma user_version = {value}")
        with pytest.warns(RuntimeWarning, match=f"not cached: mine in switch: it {doubt}"):
            results = banditbench.run(suite)
        assert (results.pulls.sel(policy="mine", arm=1).item(), results.attrs["reused_runs"]) == (50 * value, value)
    assert f"not cached: mine in switch: it {doubt}" in cli("suite", "run", suite, "--plugin", plugin)


def test_a_plugin_that_changes_a_file_that_it_reads_is_not_cached(cache):
    select = "(HERE / 'n.txt').write_text((HERE / 'n.txt').read_text() + '.') * 0"
    plugin = write_plugin("my.py", TEMPLATE.format(top="", init="pass", compiled=False, select=select))
    write("n.txt", "")
    with pytest.warns(RuntimeWarning, match=r"not cached: .*n\.txt changed while it ran"):
        banditbench.run(write_suite(policies='["mine"]', runs=1), plugins=plugin)


ORDINARY = """
import abc, collections, dataclasses, enum, functools, itertools, logging, re, threading, typing
import numba, pandas
from scipy import stats
import helper
log, choose, pattern = logging.getLogger("mine"), functools.partial(helper.arm, 0), re.compile("a+")
LOG, IDS, NAMES = open("calls.log", "a"), itertools.count(5), {"b", "a", "c"}
TABLE = pandas.DataFrame({"arm": [0], "name": ["zero"]})
class Kind(enum.Enum):
    LOW, HIGH = 0, 1
    def other(self): return Kind(1 - self.value)
class Point(typing.NamedTuple):
    x: int = 0
@dataclasses.dataclass(frozen=True, slots=True)
class Settings:
    shift: int = 0
    seen: list = dataclasses.field(default_factory=list)
class Base(Policy, abc.ABC, typing.Generic[typing.AnyStr]):
    known = {}
    def __init_subclass__(cls, key): cls.known[key] = cls
    @abc.abstractmethod
    def zero(self): ...
@numba.njit
def nothing(x): return 0 * x
class Ordinary(Base, key="it"):
    name = "ordinary"
    lock = threading.Lock()
    def __init__(self, problem):
        super().__init__(problem)
        self.law, self.seen = stats.norm(0, 1), collections.defaultdict(collections.deque)
        assert next(IDS) == 5 and self.known == {"it": type(self)} and pattern.match("a") and len(NAMES) == 3
    def zero(self):
        settings = dataclasses.replace(Settings(), shift=Kind.HIGH.other().value)
        return settings.shift + Point().x + int(TABLE.arm[0]) + nothing(1)
    @functools.cached_property
    def arm(self):
        with self.lock:
            log.debug("choosing")
            LOG.write(".")
        return choose() + self.zero()
    def select(self, t, rng):
        return self.arm
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_ordinary_python_neither_breaks_the_cache_nor_hides_an_edit(cache, jobs):
    plugin = write_plugin("my.py", ORDINARY)
    for arm, reused in [(1, 0), (1, 2), (0, 0)]:
        write("helper.py", f"def arm(shift): return {arm} + shift")
        assert outcome("ordinary", plugins=plugin, jobs=jobs) == (300 * arm, reused)
    assert Path("calls.log").read_text() == "...."


def test_keys_are_the_same_in_every_process(cache):
    write("helper.py", "def arm(shift): return shift")
    arguments = "suite", "run", write_suite(policies='["ordinary"]'), "--plugin", write_plugin("my.py", ORDINARY)
    cli(*arguments, env={"PYTHONHASHSEED": "1"})
    assert "reused 4 of 4" in cli(*arguments, env={"PYTHONHASHSEED": "2"})


def test_watching_leaves_the_callers_process_as_it_was(cache):
    def state():
        return os.stat, os.path.exists, type(os.environ).__getitem__, list(sys.path), sys.dont_write_bytecode

    before = state()
    write("cfg.py", "ARM = 1")
    source = TEMPLATE.format(top="import cfg", init="pass", compiled=False, select="cfg.ARM")
    outcome(plugins=write_plugin("my.py", source), jobs=1)
    assert state() == before and "cfg" not in sys.modules
