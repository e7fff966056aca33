"""``rctheory embed``."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli import common
from rctheory.cli.outputs import require_writable
from rctheory.cli.series_input import load_series, note, series_parameters, title_of
from rctheory.outputs import require_own, write_outputs

if TYPE_CHECKING:
    from rctheory.embedding.neighbours import FalseNeighbours

_FORMAT = "rctheory-embedding"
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
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True, help="For the diagnosis.")
@common.json_option
@common.force_option
def embed(
    file: Path,
    out: Path,
    max_size: int,
    size: int | None,
    lag: int | None,
    animate: bool,
    seed: int,
    as_json: bool,
    force: bool,
    **reading: Any,
) -> None:
    """Rebuild the attractor behind a series, find how many states unfold it, and tell whether it is chaotic.

    The files are written even if no N unfolds it.
    """
    names = ["states.csv", "embedding.json", "attractor.png", "neighbours.png", *["attractor.gif"] * animate]
    paths = [out / name for name in names]
    require_writable(paths, [file])
    require_own(_FORMAT, paths, force=force)

    import numpy as np

    from rctheory.embedding.diagnosis import diagnose
    from rctheory.embedding.neighbours import false_neighbours
    from rctheory.embedding.recording import FEWEST_SAMPLES, delay_states
    from rctheory.files.csv_output import csv_blocks
    from rctheory.report import embedding_figures
    from rctheory.verdict import plain

    series = load_series(file, FEWEST_SAMPLES, **reading)
    # Values on a straight line between others would pass for perfectly predictable ones.
    measured = np.where(series.interpolated, np.nan, series.values)
    found, diagnosis = false_neighbours(measured, max_size=max_size, lag=lag), diagnose(measured, rng=seed)
    if series.interpolated.any():
        note("the interpolated values are written and drawn, but count as gaps in every verdict")
    size = size or found.size or int(found.shares.argmin()) + 1
    states = delay_states(series.values, size, found.lag)
    data = {"format": _FORMAT, "version": 2, "column": series.name, "notes": series.notes, "states": size}
    text = json.dumps(plain(data | vars(found) | {"diagnosis": diagnosis}), indent=2, allow_nan=False)
    header, places = ["sample", *(f"x{k + 1}" for k in range(size))], series.places[-len(states) :]
    if np.isnan(series.values).any():
        whole = ~np.isnan(states).any(axis=1)
        states, places = states[whole], places[whole]
    title, portrait = title_of(file, series), embedding_figures.Portrait.of(series.values, size, found.lag)
    contents: list[bytes | Iterable[bytes]] = [
        csv_blocks(header, states, places + 1, series.timeline, places),
        f"{text}\n".encode(),
        portrait.png(title),
        embedding_figures.neighbours_png(title, found),
        *([portrait.gif(title)] if animate else []),
    ]
    write_outputs(_FORMAT, dict(zip(paths, contents, strict=True)), force=force)
    if as_json:
        click.echo(text)
    else:
        _print_neighbours(found)
        click.echo(f"diagnosis: {diagnosis}")
    click.echo(f"wrote {', '.join(names)} to {click.format_filename(out)}, with N = {size}", err=True)
    common.exit_with(found.verdict.outcome)


def _print_neighbours(found: "FalseNeighbours") -> None:
    rows = [["N", "false neighbours", "error against persistence"]]
    for size, (share, error) in enumerate(zip(found.shares, found.errors, strict=True), start=1):
        rows.append([str(size), f"{share:.1%}", f"{error:.2g}"])
    common.print_table(rows)
    click.echo(found.verdict)
    click.echo(f"least N that unfolds it at lag {found.lag}: {found.size or 'none found'}")
