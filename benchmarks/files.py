"""Reading series and reservoirs, beside pandas and NumPy, which are told each file's layout."""

import csv
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import rctheory as rc
from benchmarks.harness import Case


def cases() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    minutes = pd.date_range("2020-01-01", periods=200_000, freq="min")
    dated = pd.DataFrame({"time": minutes, "level": rng.normal(size=len(minutes)).round(6)})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file.csv")
        for name, frame, spelling, form in (
            ("ISO dates", dated[:1000], None, {}),
            ("ISO dates", dated, None, {}),
            ("ISO dates and decimal commas", dated, None, {"sep": ";", "decimal": ","}),
            ("ISO dates, every cell quoted", dated, None, {"quoting": csv.QUOTE_ALL}),
            ("ISO dates with an offset", dated, "%Y-%m-%dT%H:%M:%S+01:00", {}),
            ("day-first dates", dated, "%d/%m/%Y %H:%M", {}),
        ):
            frame.to_csv(path, index=False, date_format=spelling, **form)
            told = {key: value for key, value in form.items() if key != "quoting"}
            peer = partial(pd.read_csv, path, parse_dates=["time"], dayfirst="day" in name, **told)
            target = 1 / 3 if frame is dated else None
            yield Case(
                f"read_series, {name}, {len(frame):,} rows",
                partial(rc.read_series, path),
                peer,
                target,
                repeats=3,
            )
        pd.Series(rng.normal(size=10**6).round(6), name="level").to_csv(path, index=False)
        yield Case(
            "read_series, one column, 1,000,000 rows",
            partial(rc.read_series, path),
            partial(pd.read_csv, path),
            repeats=3,
        )
        np.savetxt(path, rng.normal(size=(500, 501)), delimiter=",")
        peer = partial(np.loadtxt, path, delimiter=",")
        yield Case("read_reservoir, text, N = 500", partial(rc.read_reservoir, path), peer, repeats=3)
