import numpy as np
import pandas as pd
import pytest

from rctheory.timeline import on_grid

STEPS = ["250us", "s", "15min", "h", "D", "B", "W", "28D", "30D", "MS", "ME", "QS", "QE", "YS", "YE"]
INDEXES = {
    f"{step} in {zone}": pd.date_range("2023-02-25", periods=70, freq=step, tz=zone, name="when")
    for step in STEPS
    for zone in (None, "Europe/Berlin", "Asia/Tokyo")
} | {
    "hours through a change of the clocks": pd.date_range(
        "2023-10-28", periods=70, freq="h", tz="Europe/Berlin"
    ),
    "24 hours": pd.date_range("2023-03-01", periods=70, tz="UTC").tz_convert("Europe/Berlin"),
    "mid-month": pd.date_range("2023-01-01", periods=70, freq="MS") + pd.Timedelta(days=14, hours=6),
    "quarters": pd.period_range("2000Q1", periods=70, freq="Q"),
    "durations": pd.timedelta_range(0, periods=70, freq="10ms"),
    "range": pd.RangeIndex(5, 215, 3),
    "numbers": pd.Index(np.arange(70) / 4),
}


@pytest.mark.parametrize("name", INDEXES)
def test_an_index_with_a_gap_is_continued_as_pandas_continues_it(name):
    index, kept = INDEXES[name], np.delete(np.arange(40), [7, 8])[::-1]
    places, timeline = on_grid(index[kept])
    assert places.tolist() == kept.tolist()
    found = timeline.index(np.arange(70))
    assert (found.tolist(), found.dtype, found.name) == (index.tolist(), index.dtype, index.name)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([1, 2, 3, 3, 4, 5], "rows 3 and 4 have the same time"),
        ([1, 2, 3, 4.5, 5.5, 6.5], "break the even spacing"),
        ([1, 2, 3, 1e12], "too far apart"),
        ([1, np.nan], "missing"),
        (["a", "b"], "must be dates"),
    ],
)
def test_times_without_a_grid_are_refused(times, message):
    with pytest.raises(ValueError, match=message):
        on_grid(pd.Index(times))
