"""The argument and options with which a command reads one series."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli.common import advice_as_options, say_read

if TYPE_CHECKING:
    from rctheory.files.series import ObservedSeries

_PARAMETERS = (
    click.argument("file", metavar="SERIES", type=click.Path(path_type=Path)),
    click.option(
        "--column",
        multiple=True,
        metavar="NAME",
        help='A column of values, by name or number from 1, or "all". Repeatable.',
    ),
    click.option("--time", metavar="NAME", help='The column of times, or "none".  [default: found]'),
    click.option(
        "--gaps",
        type=click.Choice(
            ["refuse", "keep", "interpolate", "longest", "last", "close"], case_sensitive=False
        ),
        default="refuse",
        show_default=True,
        help="Keep gaps, fill them by straight lines, take the longest or last stretch, or close them up.",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="NUMBER",
        help='A number that marks a gap, or "none". Repeatable.  [default: customary ones, such as -99.99]',
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."),
    click.option("--header", type=bool, metavar="yes|no", help="Whether a first row of numbers is a header."),
    click.option(
        "--dates",
        type=click.Choice(["day-first", "month-first", "year-first"]),
        help="The order in a date, if it is ambiguous.",
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or number from 1."),
)


def series_parameters(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command ``file`` and the keywords of `load_series`."""
    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


def load_series(
    file: Path,
    least: int,
    *,
    several: bool = False,
    column: tuple[str, ...],
    missing: tuple[str, ...],
    **options: Any,
) -> "ObservedSeries":
    """Read at least ``least`` rows, and tell the user what was read and what was done to it.

    ``several`` says whether the command can work on several columns.
    """
    from rctheory.files.series import read_series

    markers = [_marker(text) for text in missing if text.casefold() != "none"] if missing else None
    with advice_as_options():
        series = read_series(
            file, column=column[0] if len(column) == 1 else column or None, missing=markers, **options
        )
    if series.values.ndim > 1 and not several:
        raise ValueError(f"this command works on one column, but --column names {len(series.names)}")
    if len(series.values) < least:
        raise ValueError(f"{file}: at least {least} values are needed, but it gives {len(series.values)}")
    say_read(file, series.summary)
    for text in series.notes:
        note(text)
    return series


def note(text: str) -> None:
    click.echo(f"note: {text}", err=True)


def title_of(file: Path, series: "ObservedSeries") -> str:
    name = click.format_filename(file, shorten=True)
    return f"{series.name} in {name}" if series.name else name


def _marker(text: str) -> float:
    from rctheory.files.cells import parse_number

    if (number := parse_number(text, "," if "," in text else ".")) is None:
        raise ValueError(f'--missing must be a number or "none", not {text!r}')
    return number
