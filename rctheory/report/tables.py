"""Table cells as text for a page, and whole tables as CSV and LaTeX. Text never becomes markup or a formula."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

_ROWS_ON_A_PAGE = 40
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    # After the end of a row, a bracket or a star would be read as its argument.
    **{"[": "{[}", "*": "{*}", "–": "--", "…": r"\ldots{}"},
    **{character: f"${character}$" for character in "<>|"},
    **{
        character: f"$\\{name}$"
        for character, name in zip(
            "≤≥≠≈≡±×·∘‖ℓ√∞∈∉→↦⌈⌉∑∂∇",
            "le ge ne approx equiv pm times cdot circ Vert ell surd infty in notin to mapsto lceil rceil sum "  # noqa: SIM905
            "partial nabla".split(),
            strict=True,
        )
    },
    **{
        character: f"$\\{name}$"
        for character, name in zip(
            "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "  # noqa: SIM905
            "chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega".split(),
            strict=True,
        )
    },
    **{character: rf"$\mathbf{{{letter}}}$" for character, letter in zip("ℕℤℚℝℂ", "NZQRC", strict=True)},
    '"': r"\texttt{\char34}",
    "−": "$-$",
}


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
    return "–" if value is None else f"{value:,}" if type(value) is int else str(value)


def one_line(value: Any) -> str:
    return " ".join(cell_text(value).split())


def markdown_text(value: Any) -> str:
    escaped = re.sub(r"[\\`*\[\]<>|$~&#]|(?<!\w)_|_(?!\w)|^[-+](?![.\d])", r"\\\g<0>", one_line(value))
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", escaped)


def csv_file(table: Mapping[str, Any]) -> bytes:
    """Numbers keep all their digits. Text that a spreadsheet would run gets a leading apostrophe."""

    def field(value: Any) -> Any:
        runs = isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        return f"'{value}" if runs and not _NUMBER.fullmatch(value) else value

    csv.writer(text := io.StringIO()).writerows(map(field, row) for row in (table["columns"], *table["rows"]))
    # Without the mark, Excel misreads Greek.
    return text.getvalue().encode("utf-8" if text.getvalue().isascii() else "utf-8-sig")


def latex_file(table: Mapping[str, Any]) -> bytes:
    """A ``table`` environment that needs no package, or several if the rows would run off a page."""

    def line(row: Any) -> str:
        return " & ".join(map(_latex_text, row)) + r" \\"

    first = table["rows"][0] if table["rows"] else table["columns"]
    alignment = "".join("l" if isinstance(value, str) else "r" for value in first)
    lines = []
    for start in range(0, len(table["rows"]) or 1, _ROWS_ON_A_PAGE):
        caption = _latex_text(table["caption"]) + " (continued)" * bool(start)
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
        lines += [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", line(table["columns"]), r"\hline"]
        lines += map(line, table["rows"][start : start + _ROWS_ON_A_PAGE])
        lines += [r"\hline", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines).encode()


def _latex_text(value: Any) -> str:
    def written(character: str) -> str:
        place = re.match(r"<(super|sub)>", unicodedata.decomposition(character))
        if place:
            return rf"\text{place[1]}script{{{_latex_text(unicodedata.normalize('NFKC', character))}}}"
        return _LATEX.get(character, character if character.isprintable() else "")

    return "".join(map(written, one_line(value)))
