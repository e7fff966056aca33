"""The argument and options with which a command reads one series."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rctheory.files.series import ObservedSeries

_PARAMETERS = (
    click.argument("file", metavar="SERIES", type=click.Path(path_type=Path)),
    click.option("--column", metavar="NAME", help="The column of values, by name or by number from 1."),
    click.option("--time", metavar="NAME", help='The column of times, or "none".  [default: found]'),
    click.option(
        "--gaps",
        type=click.Choice(["refuse", "interpolate", "longest", "last", "close"], case_sensitive=False),
        default="refuse",
        show_default=True,
        help="Fill gaps by straight lines, keep the longest or last unbroken stretch, or close them up.",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="NUMBER",
        help='A number that marks a gap, or "none". Repeatable.  [default: customary ones, such as -99.99]',
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."),
)
_ADVISED_ARGUMENT = re.compile(r"(?<=[Ss]et )(?=(column|time|gaps|missing|decimal) to )")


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
    with_gaps: bool = False,
    missing: tuple[str, ...],
    **options: Any,
) -> "ObservedSeries":
    """Read at least ``least`` values, and tell the user what was done to the rows."""
    from rctheory.files.series import read_series

    markers = [_marker(text) for text in missing if text.casefold() != "none"] if missing else None
    try:
        series = read_series(file, missing=markers, **options)
    except ValueError as error:
        raise ValueError(_ADVISED_ARGUMENT.sub("--", str(error))) from None
    for text in series.notes:
        note(text)
    if len(series.values) < least:
        raise ValueError(f"{file}: at least {least} values are needed, but it gives {len(series.values)}")
    return series


def note(text: str) -> None:
    click.echo(f"note: {text}", err=True)


def title_of(file: Path, series: "ObservedSeries") -> str:
    name = click.format_filename(file, shorten=True)
    return f"{series.name} in {name}" if series.name else name


def _marker(text: str) -> float:
    from rctheory.files.cells import parse_number

    if (number := parse_number(text)) is None:
        raise ValueError(f'--missing must be a number or "none", not {text!r}')
    return number
