"""The docs' examples run, their links lead somewhere, and the generated pages are current."""

import re
import runpy
import shlex
import subprocess
import sys

import pytest
from support import ROOT, cli, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


def blocks(page):
    """A titled block is a file. `sh` and `python` blocks run; `console` marks what needs more than a folder."""
    return [each for each in BLOCK.findall(page.read_text(encoding="utf-8")) if each[0] in ("sh", "python") or each[1]]


LONG = {
    "analysis.md",
    "api.md",
    "compiler.md",
    "compiling.md",
    "feedback.md",
    "online.md",
    "papers.md",
    "running.md",
    "tuning.md",
    "tutorial.md",
    "your-data.md",
}


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=pytest.mark.slow if page.name in LONG else ()) for page in PAGES if blocks(page)],
    ids=lambda page: page.name,
)
def test_examples_run(page):
    script = ""
    for language, title, text in blocks(page):
        if title:
            write(title, text)
        elif language == "python":
            script += text
        else:
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program in ("banditbench", "python")
                if program == "python":
                    subprocess.run([sys.executable, *arguments], check=True)
                else:
                    cli(*arguments)
    subprocess.run([sys.executable, write("example.py", script)], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!http|#)([\w./-]+\.\w+|[\w./-]+/|LICENSE)[#)]", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_generated_pages_are_current():
    for path, content in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert path.read_text(encoding="utf-8") == content, "run: python docs/generate.py"


def test_the_tutorial_opens_with_a_short_complete_policy():
    _, title, text = blocks(ROOT / "docs/tutorial.md")[0]
    assert title == "my.py" and len(text.splitlines()) <= 15


def test_the_reference_covers_every_public_name():
    import banditbench

    reference = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in banditbench.__all__ if not re.search(rf"`(banditbench\.|@)?{name}\b", reference)] == []
    assert all(getattr(banditbench, name) for name in banditbench.__all__)
