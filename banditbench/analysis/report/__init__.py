"""One self-contained HTML page about a result. Python computes and prints every number; its script shows them."""

import base64
import gzip
import hashlib
import json
import math
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import xarray as xr

from banditbench.analysis import exports, notes
from banditbench.analysis.citing import bibliography
from banditbench.analysis.claims import judge
from banditbench.analysis.display import displayed
from banditbench.analysis.figures import wanted_figures
from banditbench.analysis.latex import to_latex
from banditbench.analysis.metrics import title_of, usual_metrics
from banditbench.analysis.overview import basis_of_ranking, places_of, sizes_of
from banditbench.analysis.paths import without_paths
from banditbench.analysis.report import sections
from banditbench.analysis.report.explorer import explorer_data
from banditbench.analysis.report.repeating import recipe_for
from banditbench.analysis.standings import Standings
from banditbench.analysis.tables import overall_verdict, records, summary_as_csv
from banditbench.model.variables import DEFAULT_METRIC
from banditbench.results.dimensions import with_all_dimensions


class Report:
    """Its figures come apart from the rest of its content, so that another process can draw some.

    Args:
        file: The name of the result's file.
    """

    def __init__(self, dataset: xr.Dataset, file: str) -> None:
        self._dataset, self._file = without_paths(with_all_dimensions(dataset)), file
        self._wanted = wanted_figures(self._dataset)

    def figures(self, start: float = 0, end: float = 1) -> dict[str, dict[str, str]]:
        """By name, those between two shares of them all."""
        names = list(self._wanted)[math.ceil(start * len(self._wanted)) : math.ceil(end * len(self._wanted))]
        return {name: sections.figure_of(self._dataset, name, self._wanted[name], self._file) for name in names}

    def page(self, content: dict[str, Any], figures: dict[str, dict[str, str]]) -> str:
        templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        return templates.from_string(_text_of("report.html.jinja")).render(
            content, figures=[figures[name] for name in self._wanted]
        )

    def content(self) -> dict[str, Any]:
        from plotly.offline import get_plotlyjs

        dataset = self._dataset
        shown = displayed(dataset)
        standings = [Standings(shown, metric) for metric in usual_metrics(dataset)]
        places, pairs = places_of(standings[-1]), records(standings[0])
        remarks = notes.on_statistics(shown, standings[0].summary(), DEFAULT_METRIC)
        recipe = recipe_for(dataset, self._file)
        downloads = {"summary.csv": summary_as_csv(pairs), "references.bib": bibliography(dataset), **recipe.files}
        for each in standings:
            downloads[f"{each.metric}.tex"] = to_latex(each)
            downloads[f"{each.metric}.md"] = exports.to_markdown(each, "wide")
        data = {**explorer_data(standings, places), "downloads": downloads}
        library, script = get_plotlyjs(), _text_of("report.js")
        return {
            "attrs": dataset.attrs,
            "description": json.loads(dataset.attrs["suite"]).get("description", ""),
            "versions": json.loads(dataset.attrs["versions"]),
            "sizes": sizes_of(standings[0]),
            "verdict": overall_verdict(standings[-1]),
            "deciding": title_of(standings[-1].metric),
            "places": places,
            "basis": basis_of_ranking(standings[-1]),
            "seeds": np.ravel(dataset.attrs["seed"]).tolist(),
            "remarks": notes.summaries(shown) + remarks + notes.remarks(shown),
            "tables": [sections.means_of(each) for each in standings],
            "details": sections.details_of(pairs),
            "claims": judge(dataset),
            "scenarios": sections.scenarios_of(shown),
            "policies": sections.policies_of(shown),
            "recipe": recipe,
            "style": _text_of("report.css"),
            "script": script,
            "allowed_scripts": [_in_base64(hashlib.sha256(each.encode()).digest()) for each in (script, library)],
            "library": _packed(library),
            "data": _packed(json.dumps(data, separators=(",", ":"), allow_nan=False)),
        }


def _text_of(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _packed(text: str) -> str:
    """A third of the size; and in base64 no label can end a script."""
    return _in_base64(gzip.compress(text.encode(), compresslevel=3, mtime=0))


def _in_base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
