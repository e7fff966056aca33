"""Arrays, lists and pandas objects as recordings (T, d), and results dressed as their input was."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from rctheory.timeline import Timeline
from rctheory.validation import MAX_SERIES_LENGTH, Array, real_array, whole_number

MAX_COLUMNS = 16
_LENT_DATES = 30
_PACE_SLACK = 0.02


@dataclass(frozen=True)
class Labels:
    """What a pandas object had beside its values."""

    names: tuple[Any, ...]
    is_frame: bool
    timeline: Timeline
    length: int
    """The place on the timeline that follows the last sample."""
    calendar: tuple[str, str] | None = None
    """A pandas frequency and the last date, for dates that no timeline holds."""

    @property
    def pace(self) -> tuple[str, float, str] | None:
        """The kind of step, its size, and both in words. Whole numbers may only count rows, and have none."""
        timeline, kind = self.timeline, self.timeline.like.dtype
        if self.calendar or self.length < 2 or kind.kind in "iu":
            return None
        if kind.kind == "O":
            return "period " + timeline.like.freqstr, timeline.step, f"{timeline.step:g} {kind}"
        return timeline.unit.replace("clock", "microsecond"), timeline.step, timeline.describe_step()

    def dress(self, values: Array) -> Any:
        """Values (steps, d) that follow the last sample, as a Series or DataFrame."""
        import pandas as pd

        from rctheory.forecast.times import dates_after

        if self.calendar:
            index = dates_after(self.calendar[1], self.calendar[0], len(values), self.timeline.like)
        else:
            index = self.timeline.index(self.length + np.arange(len(values)))
        if self.is_frame:
            return pd.DataFrame(values, index, list(self.names))
        return pd.Series(values[:, 0], index, name=self.names[0])


def recordings(series: Any) -> tuple[list[Array], Labels | None]:
    """One recording or several, and the labels of the last."""
    is_list = isinstance(series, list | tuple) and len(series) > 0 and np.ndim(series[0]) > 0
    several = is_list and any(np.ndim(each) > 1 or np.size(each) > MAX_COLUMNS for each in series[:100])
    parts = list(series) if several or getattr(series, "ndim", 0) == 3 else [series]
    parts = [part for part in parts if np.size(part)] or parts if several else parts
    last, labels = read("series", parts[-1])
    found = [*(read("a recording", part, labels)[0] for part in parts[:-1]), last]
    if any(each.ndim not in (1, 2) for each in found):
        raise ValueError(f"series must have shape (T,) or (T, d), not {last.shape}")
    found = [each[:, None] if each.ndim == 1 else each for each in found]
    if len(widths := {each.shape[1] for each in found}) > 1:
        raise ValueError(f"all recordings must have the same columns, but they have {sorted(widths)}")
    whole_number("the number of columns of series, whose rows are times,", widths.pop(), most=MAX_COLUMNS)
    if (empty := np.logical_and.reduce([np.isnan(each).all(axis=0) for each in found])).any() and len(
        empty
    ) > 1:
        raise ValueError(f"column {empty.argmax() + 1} of series has no value")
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
    from rctheory.forecast.times import placed

    is_dated = like and like.timeline.unit != "number"
    earlier = like.timeline.index(like.length - 1 - np.arange(_LENT_DATES)) if like and is_dated else None
    places, timeline, calendar = placed(name, value.index, earlier)
    spread = np.full((places.max() + 1, *values.shape[1:]), np.nan)
    spread[places] = values
    names = tuple(value.columns) if is_frame else (value.name,)
    labels = Labels(names, is_frame, timeline, len(spread), calendar)
    _same_pace(name, labels, like)
    return spread, labels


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


def _same_pace(name: str, labels: Labels, like: Labels | None) -> None:
    """Refuse times that step differently from those of the training series."""
    if like and (ours := labels.pace) and (theirs := like.pace):
        (kind, step, words), (own_kind, own_step, own_words) = ours, theirs
        comparable = all((each in kind) == (each in own_kind) for each in ("number", "period"))
        if comparable and (kind != own_kind or abs(step / own_step - 1) > _PACE_SLACK):
            raise ValueError(f"{name} steps by {words}, but the training series by {own_words}")
