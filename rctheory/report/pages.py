"""The report: one HTML page, a Markdown version, figure files and table files, from the results alone."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import jinja2

from rctheory.campaign.results import FORMAT, VERSION, entries, require_consistent, upgraded
from rctheory.campaign.seal import is_intact, sealed
from rctheory.campaign.summary import overview, sentences
from rctheory.numerics.binomial import shown_bound, shown_interval
from rctheory.outputs import require_own, write_outputs
from rctheory.report.dependencies import layout
from rctheory.report.tables import cell_text, csv_file, latex_file, markdown_text, one_line
from rctheory.verdict import plain

FIGURE_FORMATS = ("svg", "pdf", "png")
MAIN_FILES = ("index.html", "report.md", "results.json")
_MAX_RESULTS_BYTES = 2**27


def write_report(
    results: Mapping[str, Any],
    folder: str | os.PathLike[str],
    *,
    figure_format: str = "svg",
    force: bool = False,
) -> Path:
    """Write ``index.html``, ``results.json``, ``report.md``, ``figures/`` and ``tables/``; return the page's path.

    An earlier report is replaced, but only once all the new files are on the disk. Any other file is replaced
    only with ``force``.

    >>> import tempfile, rctheory as rc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(rc.verify(only=["power"], jobs=1), folder).name
    'index.html'
    """
    if figure_format not in FIGURE_FORMATS:
        raise ValueError(f"figure_format must be one of {', '.join(FIGURE_FORMATS)}, not {figure_format!r}")
    with _well_formed("results are"):
        shown = _shown(results)
        tables, files = _table_files(shown), _page_files(shown, figure_format)
        files["results.json"] = _json(sealed(results) if results["version"] == VERSION else results)
    if not force:
        require_own(FORMAT, [Path(folder, name) for name in files])
        for name in _foreign_tables(Path(folder), tables):
            require_own(FORMAT, [Path(folder, name)])
    write_outputs(FORMAT, {Path(folder, name): data for name, data in (files | tables).items()}, force=True)
    return Path(folder, "index.html")


def read_results(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The contents of a ``results.json``, or of the one in a folder. An edited file is refused.

    >>> import tempfile, rctheory as rc
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     read_results(write_report(rc.verify(only=["power"], jobs=1), folder).parent)["outcome"]
    'holds'
    """
    path = Path(path, "results.json") if Path(path).is_dir() else Path(path)
    if path.stat().st_size > _MAX_RESULTS_BYTES:
        raise ValueError(f"{path} is past the limit of {_MAX_RESULTS_BYTES // 2**20} MiB for a results file")
    try:
        results = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(results, dict) or results.get("format") != FORMAT:
        raise ValueError(f"{path} is not a results file of rctheory verify")
    if results.get("version") not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has format version {results.get('version')}; this release reads 1 to {VERSION}"
        )
    if (results["version"] > 1 or "sha256" in results) and not is_intact(results):
        raise ValueError(f"{path} was edited or damaged: it does not match its checksum")
    with _well_formed(f"{path} is"):
        require_consistent(upgraded(results))
    return results


@contextmanager
def _well_formed(subject: str) -> Iterator[None]:
    try:
        yield
    except (
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        ValueError,
        jinja2.UndefinedError,
    ) as error:
        raise ValueError(
            f"{subject} incomplete, edited or malformed: {type(error).__name__}: {error}"
        ) from error


def _shown(results: Mapping[str, Any]) -> dict[str, Any]:
    """A copy with the opening added, and with a file name for each figure and table."""
    shown = plain(upgraded(results))
    require_consistent(shown)
    shown |= {
        "sentences": sentences(shown),
        "overview": [plain(overview(shown["claims"]))] if shown["claims"] else [],
    }
    figure_name, table_name = _namer("figures"), _namer("tables")
    for figure in _figures(shown):
        figure["file"] = figure_name(figure["id"])
    for entry in entries(shown):
        for number, table in enumerate(entry["tables"], 1):
            table["file"] = table_name(f"{entry['id']}-{number}")
    return shown


def _namer(folder: str) -> Callable[[str], str]:
    """Names that stay inside the folder, and differ even where case is ignored."""
    taken = set()

    def name(text: str) -> str:
        stem = re.sub(r"[^A-Za-z0-9.-]", "_", text).lstrip(".")[:80] or "_"
        free = next(each for n in count() if (each := stem + f"_{n}" * (n > 0)).lower() not in taken)
        taken.add(free.lower())
        return f"{folder}/{free}"

    return name


def _figures(shown: Mapping[str, Any]) -> list[Any]:
    return shown["overview"] + [figure for entry in entries(shown) for figure in entry["figures"]]


def _table_files(shown: Mapping[str, Any]) -> dict[str, bytes]:
    tables = [table for entry in entries(shown) for table in entry["tables"]]
    writers = {"csv": csv_file, "tex": latex_file}
    return {f"{table['file']}.{kind}": write(table) for table in tables for kind, write in writers.items()}


def _foreign_tables(folder: Path, tables: Mapping[str, bytes]) -> list[str]:
    """Tables hold no stamp. One is a report's if the results beside it, or the new ones, give the same text."""
    earlier: dict[str, bytes] = {}
    with suppress(OSError, ValueError), _well_formed("results are"):
        earlier = _table_files(_shown(read_results(folder / "results.json")))
    present = {
        name: (folder / name).read_bytes().splitlines() for name in tables if (folder / name).is_file()
    }
    return [
        name
        for name, lines in present.items()
        if lines not in (tables[name].splitlines(), earlier.get(name, b"").splitlines())
    ]


def _page_files(shown: Mapping[str, Any], figure_format: str) -> dict[str, bytes]:
    from rctheory.report.figures import figure_file, joined_svg, panel_svg

    files = {}
    for figure in _figures(shown):
        panels = list(map(panel_svg, figure["panels"]))
        figure["pictures"] = [_address("image/svg+xml", panel) for panel in panels]
        files[f"{figure['file']}.svg"] = joined_svg(panels)
        if figure_format != "svg":
            files[f"{figure['file']}.{figure_format}"] = figure_file(figure, figure_format)
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("rctheory.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    templates.filters |= {
        "cell": cell_text,
        "line": one_line,
        "md": markdown_text,
        "ceiling": shown_bound,
        "interval": lambda limits: shown_interval(*limits),
        "csv": lambda table: _address("text/csv", csv_file(table)),
        "tex": lambda table: _address("application/x-tex", latex_file(table)),
    }
    for name in ("index.html", "report.md"):
        files[name] = templates.get_template(name).render(**shown, diagram=layout(shown["claims"])).encode()
    return files


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _json(results: Mapping[str, Any]) -> bytes:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(results, indent=1, allow_nan=False)
    return (
        re.sub(r"\[\n[-+.,\denul\s]*\]", lambda numbers: "".join(numbers[0].split()), text) + "\n"
    ).encode()
