"""Display names, the number format, LaTeX tables, figures for a paper, and citations."""

import io
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from support import HOSTILE, ROOT, SWITCH, UNIT_ROOT, assert_same_numbers, cli, results_of, run, write, write_plugin

import banditbench
from banditbench import InputError
from banditbench.analysis.figures import wanted_figures
from banditbench.analysis.formatting import interval, printed, printed_row
from banditbench.analysis.report.repeating import recipe_for
from banditbench.results.files import save

FIXED = {"name": "fixed", "label": "Arm {arm}", "sweep": {"arm": [0, 1, 2]}}
GRID = {"name": "ucb1", "label": "UCB (c = {scale}, {ties})", "sweep": {"scale": [0.1, 1], "ties": ["first", "random"]}}
STILL = {"name": "still", "label": "Still & calm", "environment": "piecewise", "means": [[0.2, 0.5, 0.8]]}


@pytest.fixture(scope="module")
def results():
    claims = [{"text": "It learns", "policy": "ucb1", "beats": "fixed[arm=0]", "scenarios": "still"}]
    return run([STILL, SWITCH], [FIXED, GRID, "oracle"], 200, 100, {"claims": claims})


def value_of(text):
    return float(text.rstrip("kM").replace(",", "")) * {"k": 1e3, "M": 1e6}.get(text[-1], 1)


def test_numbers_by_hand():
    def row(*means):
        return [each.text() for each in printed_row(*zip(*((m, m - r, m + r) for m, r in means), strict=True))]

    assert row((78219, 2201), (671904, 237), (72.34, 4.31)) == ["78,200 ± 2,200", "671,900 ± 240", "72.3 ± 4.3"]
    assert row((1.65754e7, 9.4e3), (3.1e9, 3.8e8), (0, 0)) == ["16.5754M ± 0.0094M", "3,100M ± 380M", "0"]
    assert row((2e15, 3e13), (400, 20)) == ["(2.000 ± 0.030)e15", "(4.00 ± 0.20)e2"]
    assert row((400, 0), (0.8000000001, 0), (1234.567, np.nan)) == ["400 ± 0", "0.8 ± 0", "1,235"]
    assert printed(11708, 8085, 21729).text() == "12,000 -4,000 +10,000" and interval(13.1, 5.4, 31.2) == "13 [5, 31]"


@given(st.floats(1e-3, 1e11), st.floats(1e-6, 3), st.floats(0.1, 10), st.sampled_from([1, -1]))
def test_a_printed_mean_is_right_to_the_digits_that_its_interval_supports(size, share, lopsided, sign):
    mean, below, above = sign * size, share * size, share * size * lopsided
    [shown] = printed_row([mean], [mean - below], [mean + above])
    scale = 10 ** int(shown.exponent or 0)
    assert abs(value_of(shown.mean) * scale - mean) <= 0.06 * max(below, above)
    assert value_of(shown.above) * scale == pytest.approx(
        above if shown.below else max(below, above), abs=0.06 * max(below, above)
    )
    assert len(re.sub(r"\D", "", shown.above).strip("0")) <= 2
    assert len(shown.mean.partition(".")[2]) == len(shown.above.partition(".")[2])


def test_a_display_name_changes_no_number_and_is_shown_everywhere(results, cache):
    plain = [{key: value for key, value in each.items() if key != "label"} for each in (STILL, FIXED)]
    first, second = (run(*each, cache=True) for each in ((plain[0], [plain[1]]), (STILL, [FIXED])))
    assert_same_numbers(first, second)
    assert second.attrs["reused_runs"] == 12 and second.policy_label.values.tolist() == ["Arm 0", "Arm 1", "Arm 2"]
    assert banditbench.merge(run(SWITCH, [plain[1]]), second).policy_label.values.tolist() == [
        "Arm 0",
        "Arm 1",
        "Arm 2",
    ]
    save(results, Path("a.nc"))
    for words in ("show", "rank", "claims --details", "export", "export --format markdown"):
        command, *options = words.split()
        printed_text = cli("results", command, "a.nc", *options).replace("&amp;", "&")
        assert "Arm 0" in printed_text and "Still & calm" in printed_text, words
    assert "A = Arm 2, B = Arm 1" in cli("results", "compare", "a.nc", "Arm 2", "fixed[arm=1]")


def test_display_names_must_differ_and_a_plugins_own_label_wins():
    with pytest.raises(InputError, match="2 policies would be shown as 'X'"):
        run(STILL, ["ucb1[label=X]", "uniform[label=X]"])
    write_plugin("own.py", "class Own(Policy):\n    name = 'own'\n    def __init__(self, problem, label=0): pass\n")
    found = run(STILL, ["own[label=1]", {**FIXED, "label": "F"}], 1, 1, plugins=["own.py"], compiled=False, jobs=1)
    assert found.policy.values[0] == "own[label=1]" and found.policy_label.values[:2].tolist() == ["", "F[arm=0]"]


def test_the_wide_table_marks_the_best_and_ties_and_ends_with_the_ranking():
    noise = np.random.default_rng(0).normal(size=(2, 3, 100))
    noise -= noise.mean(axis=-1, keepdims=True)
    found = results_of(noise + np.array([[10, 10.1, 40], [40, 20, 80]])[..., None])
    found = found.assign(status=found.told.copy(data=[["ok"] * 3] * 2), reason=found.told)
    lines = [re.sub(r"\\,\{\\scriptsize.*?\}", "", each) for each in found.bandit.table("latex").splitlines()]
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"scenario & a & b & c \\",
        r"\midrule",
        r"s0 & \textbf{10.00} & \underline{10.10} & 40.00 \\",
        r"s1 & 40.00 & \textbf{20.00} & 80.00 \\",
        r"\midrule",
        r"overall & 2 (1.41$\times$) & \textbf{1 (1.00$\times$)} & 3 (4.00$\times$) \\",
    ]
    assert re.search(r"caption.*100 runs.*paired t-test.*6 comparisons", "".join(lines))


def test_a_table_claims_no_ratio_and_no_test_that_it_lacks(results):
    text = results.sel(algorithm="fixed").bandit.table("markdown", layout="wide")  # one has no regret
    assert "| overall | 3 | 2 | **1** |" in text and "follows the average" in text
    assert "test" not in results.isel(run=[0]).bandit.table() and "bold" not in results.isel(policy=[0]).bandit.table()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_a_two_column_paper_typesets_from_the_exports_alone(results):
    names = [*HOSTILE[:-1], "Γ ≤ τ^2 -- ~\\ {#}", "[a]*"]
    hostile = results.isel(policy=slice(6)).assign_coords(policy_label=("policy", names))
    tables = [results.bandit.table("latex", layout=each) for each in ("wide", "transposed", "long")]
    write("t.tex", "".join([*tables, hostile.bandit.table("latex")]))
    write("refs.bib", results.bandit.cite())
    results.bandit.plot("profile", width=3.1).savefig("f.pdf")
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}\noindent"
    write(
        "m.tex",
        start + r"\includegraphics{f}\input{t}\nocite{*}\bibliographystyle{plain}\bibliography{refs}\end{document}",
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "m"]
    logs = [subprocess.run(each, capture_output=True, check=True).stdout for each in (latex, ["bibtex", "m"], latex)]
    assert not re.search(rb"Overfull|too large|Warning--", b"".join(logs))


KINDS = [{"kind": each} for each in ("regret", "best-arm", "profile", "distribution", "arms")]
KINDS += [{"kind": "sweep", "x": "scale"}, {"kind": "heatmap", "x": "scale", "y": "ties"}]


@pytest.mark.parametrize("options", KINDS, ids=lambda options: options["kind"])
def test_a_figure_has_its_width_and_clips_nothing(results, options):
    figure = results.bandit.plot(**options, width=3.25, title="A title that is far too long for one line of a column")
    figure.draw_without_rendering()
    drawn = figure.get_tightbbox()
    assert figure.get_figwidth() == 3.25 and min(drawn.x0, drawn.y0) >= 0
    assert drawn.x1 <= 3.25 and drawn.y1 <= figure.get_figheight()
    assert min(each.get_fontsize() for each in figure.findobj(Text)) >= 7


def test_fonts_can_be_embedded_however_a_figure_is_saved(results):
    own = Figure()
    figures = results.bandit.plot(scenarios="still"), results.bandit.plot(scenarios="still", ax=own.subplots())
    assert figures[1] is own
    for figure in figures:
        figure.savefig(content := io.BytesIO(), format="pdf")
        assert b"/Type3" not in content.getvalue() and b"/FontFile2" in content.getvalue()
    with PdfPages("pages.pdf") as pages:
        pages.savefig(figures[0])
    assert b"/Type3" not in Path("pages.pdf").read_bytes()


def test_the_users_settings_and_axes_are_respected(results):
    with mpl.rc_context({"font.size": 11, "font.family": "serif", "axes.grid": True, "lines.linewidth": 3}):
        [axes] = results.bandit.plot(scenarios="still", logx=True, highlight="Arm 1").axes
    assert axes.xaxis.label.get_fontsize() == 11 and axes.title.get_fontfamily()[0] == "serif"
    assert axes.get_xscale() == "log" and [each.get_linewidth() > 3 for each in axes.lines[:3]] == [False, True, False]
    left, right = Figure(figsize=(5, 2)).subplots(1, 2)
    results.bandit.plot("profile", ax=left)
    assert left.get_legend() and not right.lines and left.figure.get_size_inches().tolist() == [5, 2]
    with pytest.raises(InputError, match="this figure has 2 panels"):
        results.bandit.plot(ax=right)


def test_no_two_curves_look_alike(results):
    lines = results.bandit.plot(scenarios="still").axes[0].lines
    assert len({to_hex(each.get_color()) for each in lines}) == len(lines) == 8
    assert len({tuple(each.get_markevery()) for each in lines}) == 8


@pytest.mark.filterwarnings("error")
def test_letters_that_no_font_has_give_one_plain_message(results, caplog):
    results.bandit.plot(scenarios="still", title="\U00013000").savefig(io.BytesIO(), format="png")
    assert caplog.text.count("knows no font") == 1


def test_the_new_kinds_by_hand(results):
    fixed = results.sel(algorithm="fixed")  # regrets of 120, 60 and 0; and of 70, 70 and 70
    shares = [each.get_ydata() for each in fixed.bandit.plot("best-arm", scenarios="switch").axes[0].lines]
    assert [(each[0], each[-1]) for each in shares] == [(1, 0), (0, 1), (0, 0)]
    line = fixed.isel(policy=[0, 1]).bandit.plot("profile").axes[0].lines[0]
    np.testing.assert_allclose(line.get_xydata()[[0, -2]], [[1, 0.5], [2, 1]])
    [mesh] = fixed.bandit.plot("heatmap", x="arm", y="scenario").axes[0].collections
    np.testing.assert_allclose(mesh.get_array(), [[120, 60, 0], [70, 70, 70]])
    assert [each.get_xy() for each in mesh.axes.patches if each.get_y() < 0] == [(1.5, -0.5)]
    runs = results.final_regret.sel(scenario="still", scale=1, ties="random")
    [box] = results.bandit.plot("distribution", scenarios="still", policies=runs.policy.item()).axes[0].patches
    np.testing.assert_allclose([box.get_x(), box.get_x() + box.get_width()], runs.quantile([0.25, 0.75]))


def test_plays_of_the_best_arm_are_those_of_the_trace_and_a_tie_counts():
    found = run([SWITCH, {**UNIT_ROOT, "coefficients": [[2, 0.1], [1, 0.9]]}], ["uniform"], trace=[1])
    counted = (found.trace_arm == found.trace_best_arm).cumsum("round").sel(round=found.t, traced_run=1)
    np.testing.assert_array_equal(found.best_arm_plays.sel(run=1), counted)
    assert (run({**STILL, "means": [[0.5] * 3]}, ["uniform"]).best_arm_plays.isel(t=-1) == 300).all()


def test_exactly_what_ran_is_cited():
    write_plugin(
        "mine.py",
        '''
        class Mine(Policy):
            """Source: A. Name & Co, "100% Greedy", 2027."""
            name = "mine"
            def select(self, t, rng): return 0
        class Other(Mine):
            name, bibtex = "other", "@misc{auer2002finite, title = {Another}}"
        ''',
    )
    policies = ["restart[base=ucb1,detector=halves]", "ar-ucb", "mine", "other"]
    suite = {"bibtex": "@misc{data, title = {Ours}}"}
    save(run([STILL, UNIT_ROOT], policies, 2, 1, suite, plugins=["mine.py"], compiled=False, jobs=1), Path("a.nc"))
    Path("mine.py").unlink()
    cli("results", "cite", "a.nc", "--scenario", "still", "-o", "refs.bib")
    text = Path("refs.bib").read_text()
    keys = "banditbench auer2002finite cao2019nearly mine auer2002finite-2 yu2009piecewise data"
    assert re.findall(r"^@\w+\{(.*?),", text, re.MULTILINE) == keys.split() and r"Name \& Co" in text
    assert "\n\n\n" not in run(STILL, ["thompson"], 1, 1, compiled=False, jobs=1).bandit.cite()
    assert "charniauski" in cli("results", "cite", ROOT / "tests/data/released/1.0.0-mixed.nc")


def test_the_citation_file_has_this_version():
    assert f"\nversion: {banditbench.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert tomllib.loads((ROOT / "suites/real.toml").read_text(encoding="utf-8"))["bibtex"].startswith("@")


def test_figures_join_no_strangers_frame_no_oracle_and_explain_their_marks():
    noisy = {**SWITCH, "rewards": "gaussian", "sweep": {"noise": [0.1, 1]}}
    results = run([noisy, {**noisy, "name": "other"}], ["oracle", "ucb1", "uniform"])
    with pytest.raises(InputError, match="several scenarios have the same noise"):
        results.bandit.plot("sweep", x="noise")
    assert "sweep-noise" not in wanted_figures(results)
    figure = results.bandit.plot("heatmap", x="noise", y="policy", scenarios="switch*")
    assert [each.get_y() + 0.5 for each in figure.axes[0].patches] == [1, 1]
    assert figure.axes[0].get_yticklabels()[0].get_text() == "oracle†" and figure.get_supxlabel() == "† oracle"
    assert results.bandit.plot().legends[0].get_title().get_text() == "† oracle"


def test_labels_may_have_any_name_in_figures():
    results = run({**SWITCH, "labels": {"values": 1, "share": 2}}, ["ucb1"])
    assert all(results.bandit.plot(kind).axes for kind in ("distribution", "arms"))


def test_a_policy_is_still_cited_after_a_merge_with_a_result_that_recorded_its_sources():
    earlier = run(SWITCH, ["thompson"]).drop_vars(["policy_bibtex", "scenario_bibtex"])
    assert "% For thompson" in banditbench.merge(earlier, run(SWITCH, ["ucb1"])).bandit.cite()


def test_the_suite_that_repeats_a_report_keeps_its_doubt_and_its_precision():
    results = run(SWITCH, ["ucb1", "uniform"], runs=100, suite={"doubt": "too thin", "precision": 0.01})
    assert len(set(results.final_regret.count("run").values.ravel())) > 1
    again = banditbench.run(write("repeat.toml", recipe_for(results, "r.nc").files["repeat.toml"]))
    assert_same_numbers(results, again)
    assert again.scenario_doubt.item() == "too thin"
