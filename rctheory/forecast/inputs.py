"""Arrays, lists and pandas objects as recordings (T, d), and results dressed as their input was."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rctheory.timeline import Timeline, on_grid
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

MAX_COLUMNS = 16
_FEW_DATES = 10


@dataclass(frozen=True)
class Labels:
    """What a pandas object had beside its values."""

    names: tuple[Any, ...]
    is_frame: bool
    timeline: Timeline
    length: int
    """The place on the timeline that follows the last sample."""

    def dress(self, values: Array) -> Any:
        """Values (steps, d) that follow the last sample, as a Series or DataFrame."""
        import pandas as pd

        index = self.timeline.index(self.length + np.arange(len(values)))
        if self.is_frame:
            return pd.DataFrame(values, index, list(self.names))
        return pd.Series(values[:, 0], index, name=self.names[0])


def recordings(series: Any) -> tuple[list[Array], Labels | None]:
    """One recording or several, and the labels of the last."""
    is_list = isinstance(series, list | tuple) and len(series) > 0 and np.ndim(series[0]) > 0
    several = is_list and any(np.ndim(each) > 1 or np.size(each) > MAX_COLUMNS for each in series[:100])
    parts = list(series) if several or getattr(series, "ndim", 0) == 3 else [series]
    last, labels = read("series", parts[-1])
    found = [*(read("series", part, labels)[0] for part in parts[:-1]), last]
    if any(each.ndim not in (1, 2) for each in found):
        raise ValueError(f"series must have shape (T,) or (T, d), not {last.shape}")
    found = [each[:, None] if each.ndim == 1 else each for each in found]
    if len(widths := {each.shape[1] for each in found}) > 1:
        raise ValueError(f"all recordings must have the same columns, but they have {sorted(widths)}")
    whole_number("the number of columns of series, whose rows are times,", widths.pop(), most=MAX_COLUMNS)
    return found, labels


def read(name: str, value: Any, like: Labels | None = None) -> tuple[Array, Labels | None]:
    """``value`` with NaN for its gaps. A pandas object is put on its index's grid, with the columns of ``like``."""
    pd = sys.modules.get("pandas")
    if pd is None or not isinstance(value, pd.Series | pd.DataFrame):
        return _with_gaps(name, value), None
    is_frame = isinstance(value, pd.DataFrame)
    if is_frame and like and len(like.names) > 1:
        value = _columns(name, value, like.names)
    types = list(value.dtypes) if is_frame else [value.dtype]
    if any(each.kind in "mM" for each in types):
        raise ValueError(f"{name} must hold numbers: make its column of times the index, with set_index")
    if not all(isinstance(each, np.dtype) and each.kind != "O" for each in types):
        value = value.astype(object).where(value.notna(), np.nan)
    values = _with_gaps(name, value)
    if not len(values):
        return values, None
    places, timeline = _places(name, value.index, like)
    spread = np.full((places.max() + 1, *values.shape[1:]), np.nan)
    spread[places] = values
    return spread, Labels(
        tuple(value.columns) if is_frame else (value.name,), is_frame, timeline, len(spread)
    )


def _columns(name: str, frame: Any, names: tuple[Any, ...]) -> Any:
    """Names are compared as text, which is how a saved model holds them."""
    present, wanted = list(map(str, frame.columns)), list(map(str, names))
    if present == wanted:
        return frame
    if missing := [each for each in wanted if present.count(each) != 1 or wanted.count(each) != 1]:
        raise ValueError(f"{name} must have one column {missing[0]!r}, but has {', '.join(present)}")
    return frame.iloc[:, [present.index(each) for each in wanted]]


def _with_gaps(name: str, value: Any) -> Array:
    try:
        if np.iscomplexobj(value):
            raise TypeError("it is complex")
        array = (
            np.ma.filled(value.astype(float), np.nan) if np.ma.isMA(value) else np.asarray(value, dtype=float)
        )
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if np.isinf(array).any():
        real_array(name, np.where(np.isnan(array), 0, array))
    whole_number(f"the length of {name}", len(np.atleast_1d(array)), least=0, most=MAX_SERIES_LENGTH)
    return array


def _places(name: str, index: Any, like: Labels | None) -> tuple[Any, Timeline]:
    import pandas as pd

    rows = np.arange(len(index)), Timeline("number", 0, 1, like=pd.Index([], dtype="int64"))
    if index.dtype.kind == "O" and not isinstance(index, pd.PeriodIndex | pd.MultiIndex):
        dates = pd.to_datetime(index.astype(str), format="ISO8601", errors="coerce", utc=True)
        index = index if dates.hasnans else dates.tz_localize(None)
    if index.dtype.kind not in "iufmM" and not isinstance(index, pd.PeriodIndex):
        return rows
    # Unnamed whole numbers out of order are row numbers, left over from sorting or joining.
    if (
        index.dtype.kind in "iu"
        and index.name is None
        and not (index.is_monotonic_increasing and index.is_unique)
    ):
        if index.min() > 1 and index.is_monotonic_decreasing:
            raise ValueError(
                f"the index of {name} falls: use sort_index() if it is time, and to_numpy() if not"
            )
        return rows
    count = len(index)
    if like and count <= _FEW_DATES and isinstance(index, pd.DatetimeIndex):
        # So few dates cannot tell weekdays from days, so the training series lends some of its own.
        lent = like.timeline.index(like.length - 1 - np.arange(3 * _FEW_DATES))
        index = index.append(lent.difference(index)) if lent.dtype == index.dtype else index
    try:
        places, timeline = on_grid(index)
    except ValueError as error:
        advice = "resample it, or pass to_numpy() to take the rows as they come"
        raise ValueError(f"{name} must be evenly sampled, but {error}; {advice}") from None
    first = int(places[:count].min())
    return places[:count] - first, replace(timeline, start=timeline.start + first * timeline.step)


def same_pace(history: Labels | None, training: Labels | None) -> None:
    """Refuse a dated history that steps differently from the dated training series."""
    if history and training and "number" not in (history.timeline.unit, training.timeline.unit):
        ours, theirs = (each.timeline.describe_step() for each in (history, training))
        if ours != theirs:
            raise ValueError(f"history steps by {ours}, but the model was fitted to steps of {theirs}")
