"""Options and output that the commands share."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from rctheory.verdict import Outcome, Verdict, plain

BAD_INPUT = 2
_EXIT_STATUS = {Outcome.HOLDS: 0, Outcome.FAILS: 1, Outcome.UNDECIDED: 3}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="Seed of every random draw."
)
jobs_option = click.option("--jobs", type=click.IntRange(1, 1024), help="Workers.  [default: every core]")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
effort_option = click.option(
    "--effort",
    type=click.Choice(["quick", "default", "thorough"], case_sensitive=False),
    default="default",
    show_default=True,
    help="How much work to do.",
)


def reservoir_arguments(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments of ``read_reservoir``, as ``reservoir``, ``c_file`` and ``input_column``."""
    column = click.option("--input-column", type=int, help="Which column of an input matrix is C, from 1.")
    c_file = click.argument("c_file", type=click.Path(path_type=Path), required=False)
    return click.argument("reservoir", type=click.Path(path_type=Path))(c_file(column(command)))


def print_json(data: Any) -> None:
    click.echo(json.dumps(plain(data), indent=2, allow_nan=False))


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def print_parts(heading: str, verdict: Verdict) -> None:
    """One row for each part of a verdict, then what to change."""
    rows = [[heading, "outcome", "basis", "margin", "evidence"]]
    for part in verdict.parts:
        margin = "" if part.margin is None else f"{part.margin:.3g}"
        basis = "" if part.outcome == Outcome.UNDECIDED else part.basis
        rows.append([part.name, part.outcome, basis, margin, part.reason])
    print_table(rows)
    for advice in dict.fromkeys(part.advice for part in verdict.parts if part.advice):
        click.echo(f"{', '.join(part.name for part in verdict.parts if part.advice == advice)}: {advice}")


def exit_with(outcome: str) -> NoReturn:
    sys.exit(_EXIT_STATUS[Outcome(outcome)])
