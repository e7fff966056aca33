"""``rctheory forecast``."""

import json
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli import common
from rctheory.cli.outputs import require_writable
from rctheory.cli.series_input import load_series, note, series_parameters, title_of

if TYPE_CHECKING:
    from rctheory.files.series import ObservedSeries
    from rctheory.forecast.forecaster import Forecaster
    from rctheory.validation import Array

MAX_STEPS = 1_000_000
_PATH = click.Path(path_type=Path)


@click.command()
@click.option(
    "--steps", type=click.IntRange(1, MAX_STEPS), required=True, help="How many values to forecast."
)
@series_parameters
@common.effort_option
@common.seed_option
@click.option("--out", type=_PATH, help="A .csv or .json file, or a folder for both. A plot goes beside it.")
@click.option("--save-model", type=_PATH, help="Keep the fitted model in this file.")
@click.option(
    "--model", "model_file", type=_PATH, help="Continue SERIES with a saved model, without fitting."
)
@common.json_option
def forecast(
    file: Path,
    steps: int,
    effort: str,
    seed: int,
    out: Path | None,
    save_model: Path | None,
    model_file: Path | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Learn the dynamics behind a series, and continue it with an error band.

    SERIES is delimited text or .npy. Without --out or --json, the forecast is printed as CSV.
    """
    targets = _targets(out)
    require_writable([*targets, save_model], [file, model_file])

    from rctheory.forecast.forecaster import MIN_LENGTH, Forecaster

    saved = Forecaster.load(model_file) if model_file else None
    series = load_series(file, saved.min_history_ if saved else MIN_LENGTH, **reading)
    model = saved or Forecaster(effort, rng=seed).fit(series.values)
    if save_model:
        model.save(save_model)
    click.echo(model.summary(), err=True)
    rows, remarks = _with_band(model, series.values, steps)
    for remark in remarks:
        note(remark)
    if as_json:
        click.echo(_json(model, series, rows, remarks), nl=False)
    elif not targets:
        click.echo(_csv(series, rows), nl=False)
    if targets:
        from rctheory.atomic import write_together
        from rctheory.report.forecast_figure import forecast_png

        makers = {
            ".csv": lambda: _csv(series, rows),
            ".json": lambda: _json(model, series, rows, remarks),
            ".png": lambda: forecast_png(title_of(file, series), series, rows, model),
        }
        write_together({path: makers[path.suffix.lower()]() for path in targets})
        click.echo(f"wrote {', '.join(map(click.format_filename, targets))}", err=True)


def _targets(out: Path | None) -> list[Path]:
    if out is None:
        return []
    if out.is_dir() or not out.suffix:
        return [out / f"forecast.{kind}" for kind in ("csv", "json", "png")]
    if out.suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"--out must be a .csv file, a .json file or a folder, not {out}")
    return [out, out.with_suffix(".png")]


def _with_band(model: "Forecaster", history: "Array", steps: int) -> tuple["Array", list[str]]:
    """The forecast and the two edges of its band as columns, and what the user should know about them."""
    import numpy as np

    with warnings.catch_warnings(record=True, action="always", category=RuntimeWarning) as caught:
        values = model.forecast(steps, history)
    remarks = [str(warning.message) for warning in caught]
    band = model.error_band(steps)
    if (measured := int(np.isfinite(band).sum())) < steps:
        remarks.append(f"the error could be measured only up to step {measured:,}, so the band ends there")
    with np.errstate(over="ignore"):
        return np.c_[values, values - band, values + band], remarks


def _csv(series: "ObservedSeries", rows: "Array") -> bytes:
    import numpy as np

    from rctheory.files.csv_output import csv_blocks

    header, steps = ["step", "forecast", "lower", "upper"], np.arange(1, len(rows) + 1)
    return b"".join(csv_blocks(header, rows, steps, series.timeline, series.places[-1] + steps))


def _json(model: "Forecaster", series: "ObservedSeries", rows: "Array", remarks: list[str]) -> bytes:
    from rctheory.verdict import plain

    data = {
        "format": "rctheory-forecast",
        "version": 1,
        "column": series.name,
        "notes": [*series.notes, *remarks],
        "model": model.describe(),
        "times": series.times_after(len(rows)),
        **dict(zip(("forecast", "lower", "upper"), rows.T, strict=True)),
    }
    return f"{json.dumps(plain(data), indent=2, allow_nan=False)}\n".encode()
