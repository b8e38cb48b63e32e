"""Figures and exported tables."""

import csv
import io
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from support import HOSTILE, SWITCH, UNIT_ROOT, cli, run

import banditbench
from banditbench.analysis.figures import draw, render, wanted_figures


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "hostile.nc"
    scenarios = [{**SWITCH, "name": name, "labels": {"note": name}, "query_cost": 0.01} for name in HOSTILE]
    policies = [{"name": "wmd", "sweep": {"queries": [0.5, 1, "optimal"]}}, "ucb1", "oracle"]
    claims = [{"text": HOSTILE[0], "policy": "oracle", "beats": "*"}]
    run(scenarios, policies, suite={"title": HOSTILE[0], "trace": [1], "claims": claims}, output=path)
    return path


def svg_texts(content):
    return {each.text for each in ElementTree.fromstring(content).iter("{http://www.w3.org/2000/svg}text")}


def test_labels_stay_text_in_the_terminal(hostile):
    for arguments in (
        ["show", hostile],
        ["compare", hostile, "ucb1", "wmd[queries=1.0]"],
        ["claims", hostile, "--details"],
    ):
        printed = cli("results", *arguments)
        assert all(name in printed for name in HOSTILE)


def test_labels_stay_text_in_exports_and_numbers_are_exact(hostile):
    cli("results", "export", hostile, "-o", "a.csv")
    rows = list(csv.DictReader(io.StringIO(Path("a.csv").read_text(encoding="utf-8-sig"))))
    assert {row["scenario"] for row in rows} == {*HOSTILE, "'=1+1"} - {"=1+1"}
    means = banditbench.load(hostile).final_regret.mean("run").values.ravel()
    np.testing.assert_allclose([float(row["mean"]) for row in rows], means, rtol=1e-15)
    assert len(cli("results", "export", hostile, "--per-run").splitlines()) == 1 + 5 * 5 * 4
    markdown, latex = (cli("results", "export", hostile, "--format", form) for form in ("markdown", "latex"))
    assert "&lt;script&gt;" in markdown and r"\$a\_b\$ &amp; 5%" in markdown and r"\_Γάμμα\|ж" in markdown
    assert r"\$a\_b\$ \& 5\%" in latex and r"{[}red{]}x" in latex and r"oracle$^\dagger$" in latex


def test_labels_stay_text_in_figures(hostile):
    assert set(HOSTILE) <= svg_texts(render(banditbench.load(hostile).bandit.plot(), "svg"))


@pytest.mark.parametrize(("form", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_plot_writes_each_format(hostile, form, magic):
    cli("results", "plot", hostile, "--kind", "run", "-o", f"a.{form}")
    assert Path(f"a.{form}").read_bytes().startswith(magic)


def test_a_suite_that_names_no_figures_gets_sensible_ones():
    results = run(
        {**SWITCH, "sweep": {"query_cost": [0.1, 1]}}, [{"name": "wmd", "sweep": {"queries": [0.5, 1, 2]}}], trace=[0]
    )
    wanted = wanted_figures(results)
    assert list(wanted) == ["regret", "sweep-scenario_query_cost", "sweep-policy_queries", "cost", "arms", "run"]
    assert all(draw(results, each).axes for each in wanted.values())


def test_curves_show_the_mean_and_a_policy_keeps_its_colour():
    results = run(SWITCH, ["uniform", "exp3", "ucb1"])
    line, alone = (each.bandit.plot().axes[0].lines[-1] for each in (results, results.sel(policy="ucb1")))
    np.testing.assert_allclose(line.get_ydata(), results.regret.sel(policy="ucb1").mean("run").squeeze())
    assert line.get_color() == alone.get_color()


def test_fifty_variants_go_along_a_colour_scale_not_into_a_legend():
    figure = run(SWITCH, [{"name": "ucb1", "sweep": {"scale": list(range(50))}}], horizon=20).bandit.plot()
    assert not figure.legends and figure.axes[-1].get_ylabel() == "scale, for ucb1"


def test_the_optimal_query_rate_is_marked():
    results = run({**SWITCH, "query_cost": 0.5}, [{"name": "wmd", "sweep": {"queries": [1, "optimal"]}}], horizon=5000)
    rate = (7 * 1 * 3 * np.log(5000) / (0.5 * 5000)) ** 0.5 / 0.4
    assert [text.get_text() for text in results.bandit.plot("cost").axes[0].texts] == [f"ℓ* = {rate:.2g}"]


def test_a_trace_adds_up_to_its_run():
    results = run([SWITCH, {**UNIT_ROOT, "horizon": 50}], ["wmd[epsilon=0.5,queries=2]", "exp3"], trace=[2])
    trace, totals = results.sel(traced_run=2), results.sel(run=2)
    np.testing.assert_allclose(trace.trace_reward.sum("round", min_count=1), totals.total_reward)
    assert ((trace.trace_arm == results.arm).sum("round") == totals.pulls.fillna(0)).all()
    assert (trace.trace_queried.sum(["round", "arm"]) == totals.queries.fillna(0)).all()
    assert (trace.trace_alarm.sum("round") == totals.alarms.fillna(0)).all() and totals.alarms.sum() > 0
    assert trace.trace_change[0, 0].idxmax() == 151


def test_importing_running_and_drawing_leave_the_callers_state_alone():
    script = """
import random, sys, matplotlib, numpy
matplotlib.use("pdf")
def state():
    return random.getstate(), str(numpy.random.get_state()), numpy.geterr(), dict(matplotlib.rcParams)
before = state()
import banditbench
banditbench.run("queries", runs=2, horizon=50, policies="ucb1").bandit.plot().savefig("a.png")
assert state() == before and "matplotlib.pyplot" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_missing_truncated_and_foreign_files_get_clear_errors(hostile):
    Path("cut.nc").write_bytes(hostile.read_bytes()[:20_000])
    Path("text.nc").write_text("hello")
    xr.Dataset({"regret": ("x", [1.0])}).to_netcdf("foreign.nc")
    banditbench.load(hostile).assign_attrs(format_version=2).to_netcdf("newer.nc")
    causes = {
        "absent": "no such file",
        "cut": "truncated",
        "text": "not a NetCDF",
        "foreign": "not a banditbench",
        "newer": "upgrade",
    }
    for name, cause in causes.items():
        assert re.search(f"{name}.nc: .*{cause}", cli("results", "show", f"{name}.nc", status=2))
    assert "it is an input" in cli("report", hostile, "-o", hostile, status=2)
    assert "did you mean 'ucb1'" in cli("results", "compare", hostile, "ucb", "oracle", status=2)
