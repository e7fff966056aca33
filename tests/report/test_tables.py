import csv
import io

import pytest

from rctheory.report.tables import csv_file, latex_file, markdown_text


def table(*row):
    return {"caption": "50% of ρ", "columns": [f"c{k}" for k in range(len(row))], "rows": [row]}


def test_csv_keeps_numbers_whole_and_runs_no_text():
    content = csv_file(table(-1 / 3, 10**7, None, "-2", "=1+1", " @a", "+x", 'ρ, "b"\nc'))
    row = list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))[1]
    assert row == [repr(-1 / 3), "10000000", "", "-2", "'=1+1", "' @a", "'+x", 'ρ, "b"\nc']


def test_latex_runs_no_text_and_writes_symbols_as_commands():
    content = latex_file(table(r"[\input{x}] & $_#", "log₁₀ σ ≤ 2⁻¹", 0.5)).decode("ascii")
    assert (
        r"{[}\textbackslash{}input\{x\}] \& \$\_\# & log\textsubscript{1}\textsubscript{0} $\sigma$ $\le$"
        in content
    )
    assert r"2\textsuperscript{$-$}\textsuperscript{1} & 0.5 \\" in content
    assert r"\caption{50\% of $\rho$}" in content
    assert r"\begin{tabular}{llr}" in content


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("# a\n\n- b", r"\# a - b"),
        ("$x$ &lt;", r"\$x\$ \&lt;"),
        ("1. a", r"1\. a"),
        (-0.5, "-0.5"),
        ("σ_min", "σ_min"),
    ],
)
def test_markdown_text_stays_text(text, written):
    assert markdown_text(text) == written


def test_latex_needs_no_package_for_greek():
    assert latex_file(table("αβγδεζηθικλμνξπρστυφχψω ΓΔΘΛΞΠΣΥΦΨΩ ℝ ℚ ∂")).isascii()


def test_a_long_latex_table_is_cut_into_pages_and_loses_no_row():
    content = latex_file(table(0) | {"rows": [[k] for k in range(81)]}).decode()
    assert (content.count(r"\begin{table}"), content.count("(continued)")) == (3, 2)
    assert [int(line.split()[0]) for line in content.splitlines() if line[:1].isdigit()] == list(range(81))
