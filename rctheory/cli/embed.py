"""``rctheory embed``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli import common
from rctheory.cli.outputs import require_writable
from rctheory.cli.series_input import load_series, series_parameters, title_of

if TYPE_CHECKING:
    from rctheory.embedding.neighbours import FalseNeighbours

_SIZE = click.IntRange(1, 100)


@click.command()
@series_parameters
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="rctheory-embedding",
    show_default=True,
    help="Folder for the states, the diagnosis and the pictures.",
)
@click.option("--max-size", type=_SIZE, default=10, show_default=True, help="The largest N to try.")
@click.option("--size", type=_SIZE, help="Write this many states.  [default: the least N that unfolds]")
@click.option(
    "--lag", type=click.IntRange(min=1), help="Samples between delays.  [default: by autocorrelation]"
)
@click.option("--animate", is_flag=True, help="Also write the attractor, turning, as a GIF.")
@common.json_option
def embed(
    file: Path,
    out: Path,
    max_size: int,
    size: int | None,
    lag: int | None,
    animate: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Rebuild the attractor behind a series, and find how many states unfold it.

    SERIES is delimited text or .npy. The files are written even if no N unfolds it.
    """
    names = ["states.csv", "embedding.json", "attractor.png", "neighbours.png", *["attractor.gif"] * animate]
    require_writable([out / name for name in names], [file])

    from rctheory.atomic import atomic_write, write_together
    from rctheory.embedding.neighbours import FEWEST_SAMPLES, delay_states, false_neighbours
    from rctheory.files.csv_output import csv_blocks
    from rctheory.report import embedding_figures
    from rctheory.verdict import plain

    series = load_series(file, FEWEST_SAMPLES, **reading)
    found = false_neighbours(series.values, max_size=max_size, lag=lag)
    size = size or found.size or int(found.shares.argmin()) + 1
    states = delay_states(series.values, size, found.lag)
    data = {"format": "rctheory-embedding", "version": 1, "column": series.name, "notes": series.notes}
    text = json.dumps(plain(data | {"states": size} | vars(found)), indent=2, allow_nan=False)
    title = title_of(file, series)
    portrait = embedding_figures.Portrait.of(series.values, size, found.lag)
    contents = [f"{text}\n".encode(), portrait.png(title), embedding_figures.neighbours_png(title, found)]
    if animate:
        contents.append(portrait.gif(title))
    header, places = ["sample", *(f"x{k + 1}" for k in range(size))], series.places[-len(states) :]
    with atomic_write(out / names[0]) as table:
        table.writelines(csv_blocks(header, states, places + 1, series.timeline, places))
        table.flush()
        write_together({out / name: content for name, content in zip(names[1:], contents, strict=True)})
    if as_json:
        click.echo(text)
    else:
        _print_diagnosis(found)
    click.echo(f"wrote {', '.join(names)} to {click.format_filename(out)}, with N = {size}", err=True)
    common.exit_with(found.verdict.outcome)


def _print_diagnosis(found: "FalseNeighbours") -> None:
    rows = [["N", "false neighbours", "error against persistence"]]
    for size, (share, error) in enumerate(zip(found.shares, found.errors, strict=True), start=1):
        rows.append([str(size), f"{share:.1%}", f"{error:.2g}"])
    common.print_table(rows)
    click.echo(found.verdict)
    click.echo(f"least N that unfolds it at lag {found.lag}: {found.size or 'none found'}")
