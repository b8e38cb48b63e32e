"""No command replaces one of its inputs or a file of another kind."""

import errno
import subprocess
import sys
from pathlib import Path

import netCDF4
import pytest
from support import SWITCH, cli, run, started, write, write_plugin, write_suite

import banditbench
from banditbench import InputError
from banditbench.results import files

COMMANDS = {
    "a.nc": ["suite", "run", "small.toml"],
    "merged.nc": ["results", "merge", "one.nc", "two.nc"],
    "a.html": ["report", "one.nc"],
    "a.csv": ["results", "export", "one.nc"],
    "runs.csv": ["results", "export", "one.nc", "--per-run"],
    "a.md": ["results", "export", "one.nc"],
    "a.tex": ["results", "export", "one.nc"],
    "a.png": ["results", "plot", "one.nc"],
    "a.svg": ["results", "plot", "one.nc"],
    "a.pdf": ["results", "plot", "one.nc"],
}
OTHERS = {
    ".nc": b"\x89HDF\r\n\x1a\nsomeone's model",
    ".html": b"<!doctype html><title>My page</title>",
    ".csv": b"left,right\n0.9,0.2\n",
    ".md": b"# Notes",
    ".tex": rb"\documentclass{article}",
    ".png": b"\x89PNG a photograph",
    ".svg": b"<?xml version='1.0'?><svg/>",
    ".pdf": b"%PDF-1.5 a thesis",
}


@pytest.fixture(autouse=True)
def two_results(in_empty_folder):
    write_suite()
    for name, policy in {"one.nc": "ucb1", "two.nc": "uniform"}.items():
        run(SWITCH, [policy], output=name)


def assert_refused(arguments, path, cause):
    before = Path(path).read_bytes()
    assert cause in cli(*arguments, "-o", path, status=2)
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_replaces_its_own_kind_and_no_other(name):
    for _ in range(2):
        cli(*COMMANDS[name], "-o", name)
    Path(name).write_bytes(OTHERS[Path(name).suffix])
    assert_refused(COMMANDS[name], name, "it exists and is not a")


def test_a_result_is_not_replaced_by_a_report_or_a_table():
    assert_refused(["report", "one.nc"], "two.nc", "is not a report")
    assert_refused(["results", "export", "one.nc", "--format", "csv"], "two.nc", "is not a table")


@pytest.mark.parametrize("name", ["model.h5", "results/small.nc"])
def test_someone_elses_hdf5_file_is_left_alone(name):
    Path("results").mkdir()
    netCDF4.Dataset(name, "w").close()
    assert_refused(["suite", "run", "small.toml"], name, "is not a result file")
    with pytest.raises(InputError, match="is not a result file"):
        banditbench.run("small.toml", output=name)


def test_no_command_replaces_its_input_by_any_name():
    Path("link.nc").hardlink_to("two.nc")
    assert_refused(["results", "merge", "one.nc", "two.nc"], "link.nc", "it is an input")
    assert_refused(["report", "one.nc"], "./one.nc", "it is an input")
    source = (
        "class Mine(Policy):\n name = 'mine'\n def select(self, t, rng): return open('one.nc', 'rb').read(1)[0] % 3"
    )
    assert_refused(
        ["suite", "run", "small.toml", "--plugin", write_plugin("my.py", source), "--add", "mine"],
        "one.nc",
        "it is an input",
    )


def test_what_a_killed_command_left_is_removed_and_what_a_live_one_writes_is_not():
    script = (
        "import sys; from pathlib import Path; from banditbench.system.files import replacing\n"
        "with replacing(Path('a.nc')) as partial: partial.touch(); print(flush=True); sys.stdin.read()"
    )
    own = write(".notes.partial", "mine")
    with started([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        run(SWITCH, ["ucb1"], output="b.nc")
        assert len(list(Path().glob("*.partial"))) == 2
        writer.kill()
    cli("suite", "run", "small.toml", "-o", "b.nc")
    assert list(Path().glob("*.partial")) == [own]


def test_a_file_that_another_program_holds_is_not_blamed_on_the_disk(monkeypatch):
    def held(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    results = banditbench.load("one.nc")
    monkeypatch.setattr(Path, "replace", held)
    with pytest.raises(InputError, match="is it open in another program"):
        files.save(results, Path("two.nc"))


def test_a_folder_that_cannot_be_written_is_tried_once(monkeypatch):
    tries = []

    def denied(path):
        tries.append(path)
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "touch", denied)
    with pytest.raises(InputError, match="cannot write there: Access is denied"):
        banditbench.run("small.toml", output="a.nc")
    assert len(tries) == 1


def test_an_edited_suite_is_kept_when_it_is_written_again():
    log = write("log.csv", "a,b\n" + "0.1,0.2\n0.3,0.1\n" * 20)
    banditbench.fit(log, output="mine.toml")
    banditbench.fit(log, output="mine.toml")
    assert not list(Path().glob("mine.*.toml"))
    write("mine.toml", edited := Path("mine.toml").read_text() + "# my own note")
    banditbench.fit(log, output="mine.toml")
    assert [each.read_text() for each in Path().glob("mine.*.toml")] == [edited]


def test_a_tilde_means_the_home_folder(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    run(SWITCH, ["ucb1"], output="~/r.nc")
    assert (tmp_path / "home/r.nc").exists() and banditbench.load("~/r.nc").sizes["policy"] == 1
