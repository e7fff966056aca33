"""Workbooks, calendars, loggers and several columns."""

import calendar

import numpy as np
import pandas as pd
import pytest

from rctheory import read_series

VALUES = (20 + 9 * np.sin(0.7 * np.arange(60))).round(2)
DAYS = pd.date_range("2019-12-20", periods=60)


@pytest.fixture
def read(tmp_path):
    def read(header, times, form="{t},{v}", /, **options):
        lines = [form.format(t=t, v=v) for t, v in zip(times, VALUES, strict=False)]
        (tmp_path / "series.csv").write_text("\n".join([header, *lines]), encoding="utf-8")
        return read_series(tmp_path / "series.csv", **options)

    return read


def zoned(start, zone, step="D"):
    return pd.date_range(start, periods=60, freq=step, tz=zone)


@pytest.mark.parametrize(
    ("header", "times", "following"),
    [
        ("time,x", zoned("2023-02-01", "Europe/Berlin"), "2023-04-02"),
        ("time,x", zoned("2023-04-03", "Asia/Tokyo", "B"), "2023-06-26"),
        ("time,x", zoned("2020-01-01", "Australia/Sydney", "MS"), "2025-01"),
        ("time,x", zoned("2023-10-28", "Europe/Berlin", "h"), "2023-10-30T10:00:00"),
        ("time,x", zoned("2023-01-01", None, "h").strftime("%Y-%m-%d %H:%M GMT+2"), "2023-01-03T10:00:00"),
        ("time,x", zoned("2023-01-01", None, "h").strftime("%Y-%m-%dT%H:%M:%SZ"), "2023-01-03T12:00:00"),
        ("time,x", zoned("2023-01-30", None, "h").strftime("%m/%d/%y %H:%M"), "2023-02-01T12:00:00"),
        ("time,x", zoned("2023-01-30", None, "h").strftime("%Y%m%d%H"), "2023-02-01T12:00:00"),
        ("date,hour,x", zoned("2023-01-30", None, "h").strftime("%Y-%m-%d,%H"), "2023-02-01T12:00:00"),
        ("y,m,d,h,x", zoned("2023-01-30", None, "h").strftime("%Y,%m,%d,%H"), "2023-02-01T12:00:00"),
        ("Date,x", zoned("2020-01-01", None, "MS").strftime("%b-%d-%Y"), "2025-01"),
        ("Date,x", DAYS.strftime("%d-%b-%y"), "2020-02-18"),
        ("Date,x", DAYS.strftime("%a %d %B %Y"), "2020-02-18"),
        ("when,x", DAYS.strftime("%Y%m%d"), "2020-02-18"),
        ("when,x", [f"{day.year}年{day.month}月{day.day}日" for day in DAYS], "2020-02-18"),
        ("date,x", range(43819, 43879), "2020-02-18"),
        ("year,week,x", zoned("2020-10-05", None, "7D").strftime("%G,%V"), "2021-11-29"),
        ("t,x", pd.timedelta_range(0, periods=60, freq="h"), "12:00:00"),
        ("year,doy,x", DAYS.strftime("%Y,%j"), "2020-02-18"),
        ("week,x", zoned("2020-10-05", None, "7D").strftime("%G-W%V"), "2021-11-29"),
        ("year,quarter,x", [f"{1990 + k // 4},{k % 4 + 1}" for k in range(60)], "2005-01"),
        ("Year,Qtr,x", [f"{1990 + k // 4},Q{k % 4 + 1}" for k in range(60)], "2005-01"),
        ("q,x", [f"{k % 4 + 1}Q{1990 + k // 4}" for k in range(60)], "2005-01"),
        ("q,x", [f"{1990 + k // 4}:{k % 4 + 1}" for k in range(60)], "2005-01"),
        ("period,x", [f"FY{1950 + k}" for k in range(60)], "2010"),
        ("season,x", [f"{1950 + k}/{(51 + k) % 100:02}" for k in range(60)], "2010"),
        ("when,x", pd.period_range("2020-01-06", periods=60, freq="W"), "2021-03-01"),
        ("when,x", DAYS.strftime("%d%b%y"), "2020-02-18"),
        ("when,x", zoned("2020-01-01", None, "MS").strftime("%b %y"), "2025-01"),
        ("Date,Time,x", zoned("2023-01-30", None, "h").strftime("%Y%m%d,%H:%M"), "2023-02-01T12:00:00"),
        ("time,x", [f"2023-01-0{k // 24 + 1} {k % 24 + 1:02}:00" for k in range(60)], "2023-01-03T13:00:00"),
        ("time,x", [f'"12:00:{k:02},500"' for k in range(60)], "12:01:00.500000"),
        ("updated,date,x", [f"{a:%F},{b:%F}" for a, b in zip(DAYS[::-1], DAYS, strict=True)], "2020-02-18"),
        ("time,x", [f"{1714521600 + k / 4000:.5f}" for k in range(60)], "1714521600.015"),
        ("time,x", [f"12:00:{(k + 2) // 5:02}" for k in range(60)], "12:00:12.400000"),
        ("time,x", [f"2024-05-01 12:{k // 4:02}" for k in range(60)], "2024-05-01T12:15:00"),
        ("t,x", [k // 10 for k in range(60)], "6"),
    ],
)
def test_times_are_continued(read, header, times, following):
    series = read(header, times)
    assert (series.values.tolist(), series.times_after(1)) == (VALUES.tolist(), [following])
    series = read(header, times[::-1])
    assert (series.values.tolist(), series.times_after(1)) == (VALUES[::-1].tolist(), [following])


def test_each_question_is_answered_by_its_option(read):
    days = DAYS[12:24].strftime("%d/%m/%Y")
    assert read("d,x", days, dates="day-first").times_after(1) == ["2020-01-13"]
    assert read("d,x", days, dates="month-first").times_after(1) == ["2021-01"]
    assert [len(read("0", range(60), "{v:.0f}", header=header).values) for header in (True, False)] == [
        60,
        61,
    ]
    assert read("2020", range(60), "{v}", header=True).name == "2020"
    assert read("price,x", range(60), time="price").times_after(1) == ["60"]
    assert read("price,x", range(60), time="none", column=1).values[-1] == 59


@pytest.mark.parametrize("rate", [4000, 2500, 3000])
def test_a_clock_that_is_rounded_to_milliseconds(read, rate):
    series = read("t,x", [f"{k / rate:.3f}" for k in range(60)])
    assert series.values.tolist() == VALUES.tolist()
    assert series.timeline.step == pytest.approx(1 / rate, rel=0.03)


def test_a_coarse_clock_does_not_hide_a_lost_row(read):
    with pytest.raises(ValueError, match="the same time"):
        read("t,x", np.delete(np.arange(61) // 5, 23))


def test_names_above_a_row_of_units(read):
    series = read("CH1,CH2,Start,Increment,\nVolt,Volt,0,1e-5", range(60), "{v},-{v},", column="CH2")
    assert (series.values.tolist(), series.name) == ((-VALUES).tolist(), "CH2")
    assert "'Volt Volt 0 1e-5' in row 2" in series.summary


def test_a_real_value_is_not_a_marker_that_rounds_to_it(read):
    assert read("x\n10000", range(60), "{v}").values[0] == 10000


@pytest.mark.parametrize("names", [calendar.month_abbr[1:], calendar.month_name[1:], range(1, 13)])
def test_a_table_of_years_by_months(tmp_path, names):
    table = pd.DataFrame(np.r_[VALUES[:57], [np.nan] * 3].reshape(5, 12), range(2000, 2005), list(names))
    table.assign(Annual=1.5)[::-1].to_csv(tmp_path / "months.csv", index_label="Year")
    series = read_series(tmp_path / "months.csv")
    assert (series.values.tolist(), series.times_after(1)) == (VALUES[:57].tolist(), ["2004-10"])
    assert "left out column 14 'Annual'" in series.summary


def test_workbooks(tmp_path):
    frame = pd.DataFrame({"day": DAYS, "level": VALUES})
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        frame.to_excel(writer, sheet_name="tidy", index=False)
        frame[["level", "day"]][::-1].to_excel(
            writer, sheet_name="placed", startrow=2, startcol=1, index=False
        )
    for sheet in ("Tidy", 2):
        series = read_series(path, sheet=sheet)
        assert (series.values.tolist(), series.times_after(1)) == (VALUES.tolist(), ["2020-02-18"])
    with pytest.raises(ValueError, match=r"set sheet to one of \['tidy', 'placed'\]"):
        read_series(path)


def test_months_in_the_alphabetical_order_of_a_pivot_table(tmp_path):
    table = pd.DataFrame(VALUES.reshape(5, 12), range(2000, 2005), calendar.month_abbr[1:])
    table.sort_index(axis=1).to_csv(path := tmp_path / "months.csv")
    assert read_series(path, column="months").values.tolist() == VALUES.tolist()
    table[np.roll(table.columns, 3)].to_csv(path)
    with pytest.raises(ValueError, match="years start in Oct"):
        read_series(path, column="months")


def test_sheets_are_counted_as_they_stand_and_a_first_zero_is_a_question(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
        pd.Series(["About this file"], name="notes").to_excel(writer, sheet_name="notes", index=False)
        pd.DataFrame({"#": range(60), "x": VALUES}).to_excel(writer, sheet_name="counted", index=False)
        pd.Series(-VALUES).to_excel(writer, sheet_name="nameless", index=False)
    assert read_series(path, sheet=2, column="x").values.tolist() == VALUES.tolist()
    with pytest.raises(ValueError, match="set header"):
        read_series(path, sheet=3)


@pytest.mark.parametrize("kind", ["M8[D]", "M8[ns]", "U10", "S10"])
def test_dates_in_a_structured_array(tmp_path, kind):
    days = np.array(DAYS.strftime("%Y-%m-%d"), "U10").astype(kind)
    np.save(tmp_path / "a.npy", np.rec.fromarrays([VALUES, days], names="level,when")[::-1])
    series = read_series(tmp_path / "a.npy")
    assert (series.values.tolist(), series.times_after(1)) == (VALUES.tolist(), ["2020-02-18"])


@pytest.mark.parametrize("column", [["a", "b"], "a,b", (2, 3), "all"])
def test_several_columns_with_their_gaps_kept_or_filled(tmp_path, column):
    (path := tmp_path / "two.csv").write_text("t,a,b,site\n1,1,10,x\n2,,20,x\n4,4,0,x\n5,2,7,x\n")
    kept, filled = (read_series(path, column=column, gaps=gaps) for gaps in ("keep", "interpolate"))
    np.testing.assert_array_equal(kept.values.T, [[1, np.nan, np.nan, 4, 2], [10, 20, np.nan, 0, 7]])
    assert filled.values.T.tolist() == [[1, 2, 3, 4, 2], [10, 20, 10, 0, 7]]
    assert (filled.interpolated == np.isnan(kept.values)).all()
    assert not kept.interpolated.any()
    assert kept.summary == (
        "5 × 2 values from columns 2 'a', 3 'b'; time from column 1 't', 1 to 5 in steps of 1; left out column 4 'site'"
    )
