"""The report: one HTML page, a Markdown version and figure files, from the results alone."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from rctheory.atomic import write_together
from rctheory.campaign.results import FORMAT, VERSION, entries, upgraded
from rctheory.numerics.binomial import shown_bound
from rctheory.report.dependencies import layout
from rctheory.report.figures import figure_file, panel_svg

FIGURE_FORMATS = ("svg", "pdf", "png")
_MAX_RESULTS_BYTES = 2**27


def write_report(
    results: Mapping[str, Any], folder: str | os.PathLike[str], *, figure_format: str = "svg"
) -> Path:
    """Write ``index.html``, ``results.json``, ``report.md`` and ``figures/``, and return the page's path.

    No earlier file is replaced until all the new ones are on the disk.
    """
    if figure_format not in FIGURE_FORMATS:
        raise ValueError(f"figure_format must be one of {', '.join(FIGURE_FORMATS)}, not {figure_format!r}")
    try:
        files = _files(results, figure_format)
    except (
        KeyError,
        TypeError,
        IndexError,
        AttributeError,
        ZeroDivisionError,
        jinja2.UndefinedError,
    ) as error:
        raise ValueError(f"results are incomplete or malformed: {error!r}") from error
    write_together({Path(folder, name): content for name, content in files.items()})
    return Path(folder, "index.html")


def read_results(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The contents of a ``results.json``, or of the one in a folder."""
    path = Path(path, "results.json") if Path(path).is_dir() else Path(path)
    if path.stat().st_size > _MAX_RESULTS_BYTES:
        raise ValueError(f"{path} is past the limit of {_MAX_RESULTS_BYTES // 2**20} MiB for a results file")
    try:
        results = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(results, dict) or results.get("format") != FORMAT:
        raise ValueError(f"{path} is not a results file of rctheory verify")
    if results.get("version") not in (1, VERSION):
        raise ValueError(
            f"{path} has format version {results.get('version')}, but this release reads {VERSION}"
        )
    return results


def _files(results: Mapping[str, Any], figure_format: str) -> dict[str, bytes]:
    def figure_name(figure: Mapping[str, Any], kind: str = "svg") -> str:
        return f"figures/{re.sub(r'[^A-Za-z0-9.-]', '_', figure['id']).lstrip('.')}.{kind}"

    figures = [figure for entry in entries(upgraded(results)) for figure in entry["figures"]]
    files = {figure_name(f, kind): figure_file(f, kind) for f in figures for kind in {"svg", figure_format}}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rctheory.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "cell": _cell,
        "ceiling": shown_bound,
        "md": _markdown_text,
        "picture": _picture,
        "file": figure_name,
    }
    for name in ("index.html", "report.md"):
        page = templates.get_template(name).render(**results, diagram=layout(results["claims"]))
        files[name] = page.encode()
    return files | {"results.json": _json(results).encode()}


def _json(results: Mapping[str, Any]) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(results, indent=1, allow_nan=False)
    return re.sub(r"\[\n[-+.,\denul\s]*\]", lambda numbers: "".join(numbers[0].split()), text) + "\n"


def _picture(panel: Mapping[str, Any]) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(panel_svg(panel)).decode()}"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
    return "–" if value is None else f"{value:,}" if type(value) is int else str(value)


def _markdown_text(value: Any) -> str:
    return re.sub(r"([\\`*\[\]<>|]|(?<!\w)_|_(?!\w))", r"\\\1", " ".join(_cell(value).split()))
