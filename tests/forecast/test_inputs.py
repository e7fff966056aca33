"""Several variables, several recordings, gaps and pandas."""

import numpy as np
import pandas as pd
import pytest

from rctheory import Forecaster
from rctheory.systems import attractors

TIME = np.arange(66)
WAVES = np.column_stack([np.sin(0.3 * TIME), 1000 + 50 * np.cos(0.7 * TIME), 0.1 * TIME])


def quick(series):
    return Forecaster("quick").fit(series)


def test_a_second_column_foretells_what_the_first_cannot_itself():
    causes = np.random.default_rng(0).uniform(-1, 1, 151)
    table = np.column_stack([1e6 * np.r_[0, causes[:-1] ** 2], causes])
    model = quick(table[:150])
    (lower, upper), expected = model.interval(2), model.predict(2)
    assert expected[0, 0] == pytest.approx(table[150, 0], abs=1e4)
    assert (upper - lower)[0, 0] < 2e4 < 4e5 < (upper - lower)[1, 0]
    assert (upper - lower)[0, 1] == pytest.approx(1.8, abs=0.5)
    assert [column["valid_horizon"] for column in model.describe()["columns"]] == [1, 0]
    assert model.error_band(3).shape == (3, 2)
    assert model.forecast(4, np.stack([table[:50], table[50:100], table[100:150]])).shape == (3, 4, 2)


def test_a_frame_keeps_its_names_and_dates_even_through_a_file(tmp_path):
    frame = pd.DataFrame(WAVES, pd.date_range("2020-01-31", periods=66, freq="ME", name="month"), list("abc"))
    quick(frame[:60][::-1]).save(tmp_path / "model.npz")
    model = Forecaster.load(tmp_path / "model.npz")
    for found in (model.predict(6), model.predict(6, frame[:60][list("cab")]), *model.interval(6)):
        pd.testing.assert_frame_equal(found, frame[60:], check_freq=False, atol=1e-6)
    assert model.forecast(6) == pytest.approx(WAVES[60:], abs=1e-6)
    with pytest.raises(ValueError, match="one column 'c'"):
        model.predict(1, frame[list("ab")])
    with pytest.raises(ValueError, match="steps by 1 day"):
        model.predict(1, frame.set_axis(pd.date_range("2020", periods=66)))


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2021-03-26", periods=66, freq="h", tz="Europe/Berlin"),
        pd.bdate_range("2021-01-01", periods=66),
        pd.period_range("2000Q1", periods=66, freq="Q"),
        pd.Index(1950 + TIME, name="year"),
    ],
    ids=["hours", "weekdays", "quarters", "years"],
)
def test_a_shuffled_index_is_sorted_and_a_skipped_time_is_a_gap(index, tmp_path):
    series = pd.Series(WAVES[:, 0], index, name="level")
    quick(series.iloc[:60].drop(index[[30, 57]]).sample(frac=1, random_state=0)).save(tmp_path / "model.npz")
    model = Forecaster.load(tmp_path / "model.npz")
    pd.testing.assert_series_equal(model.predict(6), series.iloc[60:], check_freq=False, atol=1e-6)
    found = model.predict(6, series.iloc[5:13])
    pd.testing.assert_series_equal(found, series.iloc[13:19], check_freq=False, atol=1e-6)


def test_row_numbers_left_from_sorting_are_not_times():
    assert quick(pd.Series(np.arange(40.0), np.arange(40)[::-1])).forecast(2) == pytest.approx([40, 41])


def test_gaps_are_not_learned_and_are_bridged_in_a_history(henon):
    series = henon[:300].copy()
    series[np.random.default_rng(0).choice(280, 25)] = series[[296, 299]] = np.nan
    model = quick(series)
    assert model.predict(5) == pytest.approx(henon[300:305], abs=1e-3)
    assert model.forecast(5, np.ma.masked_invalid(series)) == pytest.approx(henon[300:305], abs=1e-3)


def test_no_window_or_forecast_spans_two_recordings():
    runs = [attractors.henon(33, discard=100 + 77 * each)[:, 0] for each in range(8)]
    model = quick([run[: 30 - each] for each, run in enumerate(runs)])
    assert model.predict(3) == pytest.approx(runs[-1][23:26], abs=1e-3)
    assert model.skill_["reservoir"].horizon_is_lower_bound
    assert model.valid_horizon_ < 30


DAYS, MONTHS = pd.date_range("2020-01-01", periods=43), pd.date_range("2020-01-01", periods=43, freq="MS")


@pytest.mark.parametrize(
    ("dates", "typed"),
    [
        (DAYS, lambda dates: dates.strftime("%m/%d/%Y")),
        (DAYS, lambda dates: dates.strftime("%d.%m.%Y")),
        (MONTHS, lambda dates: dates.strftime("%m/%d/%Y")),
        (MONTHS, lambda dates: dates.strftime("%d/%m/%Y")),
        (MONTHS, lambda dates: dates.strftime("%b %Y")),
        (MONTHS, lambda dates: dates.strftime("%Y%m").astype(int)),
        (DAYS, lambda dates: dates.strftime("%Y%m%d").astype(int)),
        (DAYS, lambda dates: pd.MultiIndex.from_product([["station"], dates])),
        *(
            (pd.date_range("2020", periods=43, freq=each), lambda dates: dates)
            for each in ("SMS", "BMS", "bh")
        ),
    ],
)
def test_dates_are_obeyed_and_continued_however_they_are_typed(dates, typed, tmp_path):
    newest_first = pd.Series(np.arange(40.0), typed(dates[:40]))[::-1]
    quick(newest_first).save(tmp_path / "model.npz")
    found = Forecaster.load(tmp_path / "model.npz").predict(3)
    assert list(found.index) == list(dates[40:])
    assert found.to_numpy() == pytest.approx([40, 41, 42])


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (pd.MultiIndex.from_arrays([MONTHS.year, MONTHS.month])[::-1], "falls"),
        (pd.Index(np.roll(np.arange(1980, 2020), 7)), "falls"),
        (pd.MultiIndex.from_product([["north", "south"], DAYS]), "list of recordings"),
        (pd.Index([*DAYS.strftime("%Y-%m-%d"), "Total"]), "also 'Total'"),
    ],
)
def test_an_index_whose_order_is_unclear_is_refused(index, message):
    with pytest.raises(ValueError, match=message):
        quick(pd.Series(1.0, index))


@pytest.mark.parametrize(
    ("fitted", "alike", "other"),
    [
        (0.01 * TIME, 5 + 0.01 * TIME, 0.02 * TIME),
        (MONTHS.to_period("M"), MONTHS.to_period("M") + 9, DAYS.to_period("D")),
        tuple(pd.to_datetime(step * TIME, unit="s") for step in (10.001, 9.999, 20)),
    ],
)
def test_a_history_or_recording_at_another_pace_is_refused(fitted, alike, other):
    model = quick(pd.Series(1.0, fitted))
    assert len(model.predict(2, pd.Series(1.0, alike))) == 2
    with pytest.raises(ValueError, match="history steps by"):
        model.predict(2, pd.Series(1.0, other))
    with pytest.raises(ValueError, match="a recording steps by"):
        quick([pd.Series(1.0, other), pd.Series(1.0, fitted)])


def test_an_empty_recording_is_passed_over_and_an_empty_column_is_named():
    assert quick([np.arange(30.0), []]).predict(1) == pytest.approx([30])
    with pytest.raises(ValueError, match="column 2 of series has no value"):
        quick(np.c_[TIME, np.nan * TIME])
