"""The report, in a real browser."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import HOSTILE, SWITCH, assert_same_numbers, cli, run, write, write_plugin

import banditbench
from banditbench.analysis.formatting import printed_row
from banditbench.analysis.paths import without_paths
from banditbench.analysis.report import Report

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
STILL = {"name": "still", "environment": "piecewise", "means": [[0.2, 0.5, 0.8]]}
POLICIES = ["uniform", {"name": "ucb1", "label": "UCB"}, {"name": "fixed", "sweep": {"arm": [0, 1, 2]}}]
CLAIMS = [{"text": "It is far ahead", "policy": "ucb1", "beats": "fixed", "by": 2}]


def page_of(results, with_figures=True):
    report = Report(results, "a.nc")
    figures = report.figures() if with_figures else {name: {"name": name} for name in report._wanted}
    return report.page(report.content(), figures)


@pytest.fixture(scope="module")
def results():
    large = {"name": "large", "environment": "piecewise", "means": [[0, 300, 900]], "rewards": "gaussian", "noise": 900}
    suite = {"claims": CLAIMS, "figures": [{"policies": ["ucb1", "uniform"], "scenarios": "still"}]}
    return run([STILL, SWITCH, large], POLICIES, 200, 100, suite)


@pytest.fixture(scope="module")
def usual(results):
    return page_of(results)


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("needs Chromium or Chrome")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=BROWSER, args=QUIET) as started:
        yield started


@pytest.fixture
def opened(browser):
    """Opens a page. Afterwards nothing may have gone wrong in it, and no request may have left it."""
    faults, contexts = [], []

    def open_page(html, **options):
        path = Path(f"page-{len(contexts)}.html").resolve()
        path.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda each: each.url.startswith((path.as_uri(), "data:", "blob:")) or faults.append(each))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_page
    for each in contexts:
        each.close()
    assert faults == []


def rows_of(page, table):
    return page.locator(table).first.evaluate(
        "table => [...table.rows].map(row => [...row.cells].map(c => c.textContent))"
    )


def lines_of(page):
    return page.locator(".chart").first.evaluate("chart => chart.data.filter(trace => trace.name)")


def saved(page, control):
    with page.expect_download() as download:
        control.first.click()
    return Path(download.value.path()).read_bytes()


def test_it_opens_with_the_answer_and_a_reader_can_explore(opened, usual, results):
    page = opened(usual)
    assert len(usual) < 3e6 and page.locator(".answer").bounding_box()["y"] < 200
    assert "UCB" in page.inner_text(".answer") and "weakest in" in page.inner_text("#answer")

    page.get_by_label("still", exact=True).uncheck()
    page.get_by_label("uniform", exact=True).uncheck()
    assert "4 of 5 policies in 1 of 3 scenarios" in page.inner_text("#on-show")
    [line] = [each for each in lines_of(page) if each["name"] == "UCB"]
    curve = results.regret.sel(scenario="switch", policy="ucb1", t=line["x"]).mean("run")
    np.testing.assert_allclose(line["y"], curve, rtol=1e-4)

    page.locator("#moment").fill("50")
    header, *rows = rows_of(page, "#charts table")
    halfway = results.assign(final_regret=results.regret.sel(t=100)).bandit.summary().sel(scenario="switch")
    texts = [each.text() for each in printed_row(*(halfway[name].values for name in ("mean", "low", "high")))]
    assert header[-1] == "in round 100" and sorted(row[-1] for row in rows) == sorted(texts[1:])
    page.locator(".chart .nsewdrag").hover()
    assert re.search(r"(±|\+).*in round \d+$", page.locator(".hovertext").text_content())
    page.get_by_label("Logarithmic rounds").check()
    assert page.locator(".chart").evaluate("chart => chart.layout.xaxis.type") == "log"

    for first, second in (("ucb1", "fixed[arm=2]"), ("fixed[arm=2]", "ucb1")):
        for select, name in {"#first": first, "#second": second}.items():
            page.select_option(select, label=name.replace("ucb1", "UCB"))
        better = [
            {first: "A", second: "B"}.get(each, each) for each in results.bandit.compare(first, second).better.values
        ]
        assert [row[1] for row in rows_of(page, "#contrast")[1:]] == better and {"A", "B"} <= set(better)

    assert saved(page, page.get_by_text("LaTeX")).decode() == results.bandit.table("latex")
    assert b"auer2002finite" in saved(page, page.get_by_text("BibTeX"))
    assert b"UCB" in saved(page, page.get_by_text("Save as SVG"))
    assert saved(page, page.get_by_text("PDF", exact=True)).startswith(b"%PDF")
    assert "2 of the 5 policies" in page.get_attribute("figure img", "alt")
    checks = rows_of(page, "#claims ~ details table")
    assert checks[1][2:] == ["below 0.5", "contradicted"] and checks[-1][-1] == "supported"
    assert page.evaluate(
        "[...document.querySelectorAll('table')].every(t => [...t.rows].every("
        "r => r.cells.length == t.rows[0].cells.length))"
    )


def test_on_a_phone_in_the_dark_and_by_keyboard(opened, usual):
    page = opened(usual, viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("(img => img.width >= img.naturalWidth - 1)(document.querySelector('figure img'))")
    colours = page.evaluate(
        "[getComputedStyle(document.body).backgroundColor,"
        " getComputedStyle(document.querySelector('.xtick text')).fill]"
    )
    paper, ink = (int(re.search(r"\d+", each)[0]) for each in colours)
    assert paper < 50 and ink > 200
    page.get_by_label("Find scenarios").focus()
    page.keyboard.type("LAR")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert page.locator("#charts h3").all_inner_texts() == ["large"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_printing_cuts_no_number_and_unfolds_everything(opened, usual):
    page = opened(usual)
    cells = [cell for table in ("table.means", ".dense table") for row in rows_of(page, table) for cell in row]
    page.pdf(path="a.pdf", format="A4", margin=dict.fromkeys(("left", "right"), "2cm"))
    words = subprocess.run(["pdftotext", "-raw", "a.pdf", "-"], capture_output=True, encoding="utf-8").stdout.split()
    numbers = [word for cell in cells for word in cell.split() if re.fullmatch(r"[-+\d.,kM]+", word)]
    assert len(numbers) > 100 and [each for each in numbers if each not in words] == [] and "required" in words


def test_users_text_stays_text(opened):
    names = [*HOSTILE, "</script><img src=x onerror=alert(1)>", "<a href='//x.invalid'>%{y}</a>"]
    policies = [{"name": f"fixed[arm={i}]", "label": name} for i, name in enumerate(names[-3:])]
    suite = {"title": names[-2], "description": names[-1], "figures": [{"title": names[0], "scenarios": names[0]}]}
    page = opened(page_of(run([{**STILL, "name": name} for name in names], policies, suite=suite)))
    assert page.inner_text("h1") == names[-2] and page.locator("img").count() == 1
    assert [each.strip() for each in page.locator("#scenarios label").all_text_contents()] == names
    assert sorted(row[1] for row in rows_of(page, "#charts table")[1:]) == sorted(names[-3:])
    page.locator(".chart").first.evaluate("chart => Plotly.Fx.hover(chart, [{curveNumber: 3, pointNumber: 9}])")
    assert page.locator(".hovertext").text_content().startswith(names[-1]) and not page.locator(".chart a").count()


def test_every_one_of_many_policies_is_reachable_and_looks_its_own(opened):
    page = opened(page_of(run(STILL, [{"name": "ucb1", "sweep": {"scale": list(range(70))}}], 20), with_figures=False))
    assert "8 of 70 policies" in page.inner_text("#on-show")
    page.locator("#policies .all").click()
    looks = [json.dumps(each["line"]) for each in lines_of(page)]
    assert len(set(looks)) == len(looks) == 60 and "the most at a time" in page.inner_text("#policies legend")
    page.get_by_label("Find policies").fill("=69")
    page.locator("#policies .all").click()
    assert [each["name"] for each in lines_of(page)] == ["ucb1[scale=69]"]


def test_merged_failed_and_single_run_results(opened):
    write_plugin(
        "bad.py", "class Bad(Policy):\n    name = 'bad'\n    def select(self, t, rng): return 1 // (5 - t) * 0\n"
    )
    parts = [run(STILL, ["ucb1", "uniform"], runs=1, seed=seed) for seed in (0, 1)]
    mixed = banditbench.merge(*parts, run({**SWITCH, "horizon": 50}, ["uniform", "bad"], plugins=["bad.py"], jobs=1))
    page = opened(page_of(mixed, with_figures=False))
    assert rows_of(page, "table.means")[-1][-1] == "failed" and "ZeroDivisionError" in page.inner_text(".remarks")
    assert "--seed 1" in page.inner_text("main") and page.locator(".chart").count() == 2
    page = opened(page_of(parts[0], with_figures=False))
    assert "too few runs" in page.inner_text(".answer") and "±" not in page.inner_text("table.means")
    page = opened(page_of(mixed.sel(policy="bad")))
    assert "no overall verdict" in page.inner_text(".answer") and not page.locator(".chart").count()


def test_folders_go_and_divisions_stay(results):
    code = 'x = a /b/c + 1 / 2\nopen("/home/some one/m.csv")'
    given = {
        "file": "/home/some one/m.csv",
        "note": 'see /usr/x\n"this", and C:\\Users\\me\\y.txt or http://a.invalid/b/c',
    }
    marked = results.assign(scenario_parameters=("scenario", np.array([json.dumps(given)] * 3, object)))
    found = without_paths(marked.assign_attrs(plugin_files=json.dumps({"/home/me/p.py": {"p.py": code}})))
    assert json.loads(found.attrs["plugin_files"]) == {"p.py": {"p.py": 'x = a /b/c + 1 / 2\nopen("m.csv")'}}
    cleaned = json.loads(found.scenario_parameters.values[0])
    assert cleaned == {"file": "m.csv", "note": 'see x\n"this", and y.txt or http://a.invalid/b/c'}


def test_the_page_alone_repeats_the_experiment_and_names_no_folder_of_the_senders(opened, monkeypatch):
    home = Path("my secret folder").resolve()
    write(home / "means.csv", "a,b\n0.2,0.8200000000000001\n")
    write_plugin(
        home / "mine.py", "class Mine(Policy):\n    name = 'mine'\n    def select(self, t, rng): return t % 2\n"
    )
    scenario = f"{{ environment = 'piecewise', means = '{home / 'means.csv'}', delay = 2 }}"
    write(home / "s.toml", f"plugins = ['mine.py']\npolicies = ['mine']\nscenarios = [{scenario}]\nhorizon = 30")
    options = {"compiled": False, "jobs": 1}
    first = banditbench.run(home / "s.toml", add="uniform[label=U]", runs=3, seed=7, output=home / "r.nc", **options)
    subprocess.run([sys.executable, "-m", "banditbench", "report", home / "r.nc", "-o", "r.html"], check=True)
    page = opened(html := Path("r.html").read_text(encoding="utf-8"))
    assert "secret folder" not in html and str(Path.cwd()) not in html and "means = [[0.2, 0.82]]" in html
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for name in ("repeat.toml", "mine.py"):
        write(Path("reader", name), saved(page, page.locator(f"[data-download='{name}']")).decode())
    shutil.rmtree(home)
    monkeypatch.chdir("reader")
    again = banditbench.run("repeat.toml", cache=False, **options)
    assert_same_numbers(first, again)
    assert again.policy_label.values.tolist() == ["", "U"]
    assert "no such file" in cli("report", "absent.nc", status=2)
