"""Options and output that the commands share."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from rctheory.verdict import Outcome, Verdict, plain

if TYPE_CHECKING:
    from rctheory.reservoirs import Reservoir

BAD_INPUT = 2
_READING = "rctheory.reading"
_EXIT_STATUS = {Outcome.HOLDS: 0, Outcome.FAILS: 1, Outcome.UNDECIDED: 3}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")
force_option = click.option("--force", is_flag=True, help="Replace files that this command did not write.")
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


class Count(click.IntRange):
    """A whole number as people type it: 5000, 1e5, 2.5e3, 1,000,000 or 1_000.

    >>> Count(min=1).convert("1,000", None, None), Count().convert("2.5e3", None, None)
    (1000, 2500)
    """

    name = "count"
    _FORM = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}([,_]\d{3})+|\d+(\.\d+)?[eE]\+?\d{1,2})")

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = str(value).strip()
        if not self._FORM.fullmatch(text) or (number := Decimal(text.replace(",", ""))) != int(number):
            self.fail(f"{text!r} is not a whole number, such as 5000, 1e5 or 1,000,000", param, ctx)
        return super().convert(int(number), param, ctx)


def reservoir_arguments(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command ``reservoir``, ``c_file`` and ``input_column``, to hand to `load_reservoir`."""

    def keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
        context.meta.setdefault(_READING, {})[option.name] = value

    for name, choices, text in (
        (
            "--numbered",
            ["columns", "rows", "none"],
            "What a first row or column 0, 1, 2… numbers, if it is ambiguous.",
        ),
        (
            "--activation",
            ["tanh", "identity", "linear"],
            "[default: the file's; else tanh if it has a bias or a leak]",
        ),
    ):
        kind = click.Choice(choices, case_sensitive=False)
        command = click.option(name, type=kind, expose_value=False, callback=keep, help=text)(command)
    column = click.option(
        "--input-column", type=int, help="Use only this column of the input matrix, from 1."
    )
    c_file = click.argument("c_file", type=click.Path(path_type=Path), required=False)
    return click.argument("reservoir", type=click.Path(path_type=Path))(c_file(column(command)))


def load_reservoir(reservoir: Path, c_file: Path | None, input_column: int | None) -> "Reservoir":
    """The reservoir that `reservoir_arguments` name, after one line that says what was read."""
    from rctheory.files.matrices import read_reservoir

    options = click.get_current_context().meta[_READING]
    with advice_as_options():
        return read_reservoir(
            reservoir, c_file, input_column=input_column, tell=partial(say_read, reservoir), **options
        )


def say_read(file: Path, summary: str) -> None:
    click.echo(f"read {click.format_filename(file)}: {summary}", err=True)


@contextmanager
def advice_as_options() -> Iterator[None]:
    """Where a reader says "set input_column to", the user of a command needs "set --input-column to"."""
    try:
        yield
    except ValueError as error:
        option = re.sub(
            r"(?<=\b[Ss]et )\w+(?= to )", lambda name: f"--{name[0]}".replace("_", "-"), str(error)
        )
        raise ValueError(option) from None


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
