"""``rctheory forecast``."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli import common
from rctheory.cli.outputs import require_writable
from rctheory.cli.series_input import load_series, series_parameters, title_of

if TYPE_CHECKING:
    from rctheory.files.series import ObservedSeries
    from rctheory.forecast.forecaster import Forecaster
    from rctheory.validation import Array

FORMAT, VERSION = "rctheory-forecast", 2
MAX_STEPS = 1_000_000
_PARTS = "forecast", "lower", "upper"
_UNFAMILIAR = (
    "the end of this series is unlike the held-out samples, so the figures above do not hold for it. "
    "The forecast uses the rule that did best there, and the interval is sized to its errors"
)
_PATH = click.Path(path_type=Path)


@click.command()
@click.option(
    "--steps", type=common.Count(min=1, max=MAX_STEPS), required=True, help="How many values to forecast."
)
@click.option(
    "--level",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.9,
    show_default=True,
    help="The share of outcomes that the interval should hold.",
)
@series_parameters
@common.effort_option
@common.seed_option
@click.option("--out", type=_PATH, help="A .csv or .json file, or a folder for both. A plot goes beside it.")
@click.option("--save-model", type=_PATH, help="Keep the fitted model in this file.")
@click.option(
    "--model", "model_file", type=_PATH, help="Continue SERIES with a saved model, without fitting."
)
@common.force_option
@common.json_option
def forecast(
    file: Path,
    steps: int,
    level: float,
    effort: str,
    seed: int,
    out: Path | None,
    save_model: Path | None,
    model_file: Path | None,
    force: bool,
    as_json: bool,
    **reading: Any,
) -> None:
    """Learn the dynamics behind a series, and give its expected next values with an interval.

    SERIES is a table of one or several columns. Without --out or --json, the forecast is printed as CSV.
    """
    targets = _targets(out)
    require_writable([*targets, save_model], [file, model_file])

    import numpy as np

    from rctheory.forecast import storage
    from rctheory.forecast.forecaster import MIN_LENGTH, Forecaster
    from rctheory.outputs import require_own, write_outputs

    require_own(FORMAT, targets, force=force)
    require_own(storage.FORMAT, [save_model], force=force)
    saved = Forecaster.load(model_file) if model_file else None
    series = load_series(file, saved.min_history_ if saved else MIN_LENGTH, several=True, **reading)
    observed = _observed(series, saved)
    model = saved or Forecaster(effort, rng=seed).fit(observed)
    if save_model:
        model.save(save_model, force=force)
    click.echo(model.summary(), err=True)
    if not model.is_familiar(observed):
        click.echo(f"note: {_UNFAMILIAR}", err=True)
    parts = model.predict(steps, observed), *model.interval(steps, observed, level)
    outlook = np.array(parts).reshape(len(parts), steps, -1)
    # A saved model answers in the order of its own columns.
    order = [list(parts[0]).index(name) for name in series.names] if hasattr(parts[0], "columns") else None
    outlook = outlook if order is None else outlook[..., order]
    if as_json:
        click.echo(_json(model, series, outlook, level), nl=False)
    elif not targets:
        click.echo(_csv(series, outlook), nl=False)
    if targets:
        from rctheory.report.forecast_figure import forecast_png

        makers = {
            ".csv": lambda: _csv(series, outlook),
            ".json": lambda: _json(model, series, outlook, level),
            ".png": lambda: forecast_png(title_of(file, series), series, outlook, level, model, order),
        }
        write_outputs(FORMAT, {path: makers[path.suffix.lower()]() for path in targets}, force=force)
        click.echo(f"wrote {', '.join(map(click.format_filename, targets))}", err=True)


def _targets(out: Path | None) -> list[Path]:
    if out is None:
        return []
    if out.is_dir() or not out.suffix:
        return [out / f"forecast.{kind}" for kind in ("csv", "json", "png")]
    if out.suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"--out must be a .csv file, a .json file or a folder, not {out}")
    return [out, out.with_suffix(".png")]


def _observed(series: "ObservedSeries", saved: "Forecaster | None") -> Any:
    """The values without those filled in, which are no truth. Several named columns keep their names."""
    import numpy as np

    values, columns = np.where(series.interpolated, np.nan, series.values), len(series.names)
    if saved and saved.n_features_in_ != columns:
        raise ValueError(
            f"the model was fitted to {saved.n_features_in_} columns, but --column gives {columns}"
        )
    if columns == 1 or len(set(filter(None, series.names))) < columns:
        return values

    import pandas as pd

    return pd.DataFrame(values, columns=series.names)


def _csv(series: "ObservedSeries", outlook: "Array") -> bytes:
    import numpy as np

    from rctheory.files.csv_output import csv_blocks

    steps, columns = np.arange(1, outlook.shape[1] + 1), outlook.shape[2]
    header = [f"{part}_{column + 1}" if columns > 1 else part for column in range(columns) for part in _PARTS]
    rows = outlook.transpose(1, 2, 0).reshape(len(steps), -1)
    return b"".join(csv_blocks(["step", *header], rows, steps, series.timeline, series.places[-1] + steps))


def _json(model: "Forecaster", series: "ObservedSeries", outlook: "Array", level: float) -> bytes:
    from rctheory.verdict import plain

    data = {
        "format": FORMAT,
        "version": VERSION,
        "column": series.name,
        "columns": series.names,
        "notes": series.notes,
        "model": model.describe(),
        "level": level,
        "times": series.times_after(outlook.shape[1]),
        **dict(zip(_PARTS, outlook if outlook.shape[2] > 1 else outlook[..., 0], strict=True)),
    }
    return f"{json.dumps(plain(data), indent=2, allow_nan=False)}\n".encode()
