import os

import numpy as np
import pandas as pd
import pytest

from rctheory.files import series as series_module
from rctheory.files.gaps import likely_sentinels
from rctheory.files.series import read_series

VALUES = (20 + 9 * np.sin(0.7 * np.arange(60))).round(2)
DAYS = pd.date_range("2019-12-20", periods=60)
MONTHS = pd.date_range("1966-03-01", periods=60, freq="MS")
HOURS = pd.date_range("2020-01-31 20:00", periods=60, freq="h")
YEARS = range(1950, 2010)


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "series.csv"
        path.write_text(text if isinstance(text, str) else "\n".join(text) + "\n", encoding="utf-8")
        return read_series(path, **options)

    return read


def rows(form, times=YEARS, values=VALUES):
    return [form.format(t=t, v=v, c=str(v).replace(".", ",")) for t, v in zip(times, values, strict=True)]


@pytest.mark.parametrize(
    ("lines", "name"),
    [
        (rows("{v}"), ""),
        (["Water level", *rows("{v}")], "Water level"),
        (["level", *rows("{c}")], "level"),
        (["level", *rows('"{c}"')], "level"),
        (["# level", *rows("{v}\n")], "level"),
        ([",".join(rows("{v}"))], ""),
        ([" ".join(rows("{v}"))], ""),
        (rows("{t},{v}"), ""),
        (rows("{t} {c}"), ""),
        (["# t level", *rows("{t} {v}")], "level"),
        (["Report 2020", "", "year;level", "[a];[m]", *rows("{t};{c};"), "", "Total;12"], "level"),
        (["Rate,1000", "year,level", "-,-", *rows("{t},{v}\n,")], "level"),
        (["year  water level", "----  -----------", *rows("{t}  {v:11}")], "water level"),
        (["year,level", f"1950,{VALUES[0]},first try", *rows("{t},{v}")[1:]], "level"),
        (["Report", '""', "level", *rows("{v}")], "level"),
        (["level,year", *rows("{v},{t}")], "level"),
        (["site,level,remark", *rows("A,{v},")], "level"),
        ([",0", *rows("{t},{v}", range(60))], "0"),
        (['"level"', *rows('"{t}" {v}', range(1, 61))], "level"),
        ([",time,level", *rows("{t},{t}.5,{v}", range(60))], "level"),
        (["sex,year,level", *rows("Total,{t},{v}")], "level"),
        (["unit,year,level", *rows("%,{t},{v}")], "level"),
        (["site,year,level", *rows("mean,{t},{v}"), "Max,,29"], "level"),
        (["year,level", *rows("{t},{v}"), "", "Source: our own, 2020", "Latitude,52.5"], "level"),
        (["Exported 2024-01-05", "date,site,level", *rows("{t:%F},A,{v}", DAYS)], "level"),
        (["agency\tdatetime\tlevel", "5s\t20d\t14n", *rows("USGS\t{t:%F}\t{v}", DAYS)], "level"),
        ([",".join(rows("{t:%F}", DAYS)[::-1]), ",".join(rows("{v}")[::-1])], ""),
        (["time,T", *rows("{t:.3f},{v}", np.arange(60) / 360)], "T"),
    ],
)
def test_layouts(read, lines, name):
    series = read(lines)
    assert (series.values.tolist(), series.name) == (VALUES.tolist(), name)


@pytest.mark.parametrize(
    ("form", "times", "following"),
    [
        ("{t},{v}", YEARS, "2010"),
        ("{t:%Y-%m-%d},{v}", DAYS, "2020-02-18"),
        ("{t:%Y%m%d},{v}", DAYS, "2020-02-18"),
        ("{t:%d.%m.%Y};{c}", DAYS, "2020-02-18"),
        ("{t:%m/%d/%y},{v}", DAYS, "2020-02-18"),
        ("{t:%d %b %Y},{v}", DAYS, "2020-02-18"),
        ("{t:%d %b %Y} {v}", DAYS, "2020-02-18"),
        ('"{t:%B %d, %Y}",{v}', DAYS, "2020-02-18"),
        ("{t.year} {t.month} {t.day} {v}", DAYS, "2020-02-18"),
        ("{t:%Y-%m-%d},{v}", pd.bdate_range("2020-01-06", periods=60), "2020-03-30"),
        ("{t:%Y-%m-%d},{v}", pd.date_range("2020-01-06", periods=60, freq="7D"), "2021-03-01"),
        ("{t:%Y-%m},{v}", MONTHS, "1971-03"),
        ("{t:%Y%m},{v}", MONTHS, "1971-03"),
        ("{t:%d/%m/%Y},{v}", MONTHS, "1971-03"),
        ("{t:%m/%d/%Y},{v}", MONTHS, "1971-03"),
        ("{t:%b-%y},{v}", MONTHS, "1971-03"),
        ("{t:%b %Y},{v}", MONTHS, "1971-03"),
        ("{t:%Y,%b},{v}", MONTHS, "1971-03"),
        ("{t.year} {t.month:2} {v}", MONTHS, "1971-03"),
        ("{t:%Y-%m-%d},{v}", MONTHS + pd.offsets.MonthEnd(), "1971-03"),
        ("{t},{v}", pd.period_range("2000Q1", periods=60, freq="Q"), "2015-01"),
        ("{t:%Y-%m-%dT%H:%M:%S}+01:00,{v}", HOURS, "2020-02-03T07:00:00"),
        ("{t:%Y-%m-%d %H:%M}  {v}", HOURS, "2020-02-03T08:00:00"),
        ("{t:%d/%m/%Y,%H:%M},{v}", HOURS, "2020-02-03T08:00:00"),
        ("{t:%m/%d/%Y %I:%M %p},{v}", HOURS, "2020-02-03T08:00:00"),
        ("{t:%H:%M:%S},{v}", HOURS, "08:00:00"),
    ],
)
def test_times_give_the_order_and_show_skipped_rows(read, form, times, following):
    lines = rows(form, times)
    for series in (read(lines), read(lines[::-1])):
        assert (series.values.tolist(), series.times_after(1)) == (VALUES.tolist(), [following])
    assert "newest first" in " ".join(series.notes)
    assert ("UTC" in series.notes[0]) == ("+01:00" in form)
    with pytest.raises(ValueError, match=r"2 values are missing: .* skipped between rows 30 and 31"):
        read(lines[:30] + lines[32:])


@pytest.mark.parametrize("hole", ["", "NaN", "NA", "#N/A", "-", "inf", "-99.99", "-9999", "999.9", "1e20"])
@pytest.mark.parametrize("form", ["{v}", "{t},{v}"])
def test_gaps_are_refused_with_their_rows(read, form, hole):
    values = [hole if row in (4, 20, 21) else value for row, value in enumerate(VALUES)]
    with pytest.raises(ValueError, match=r"3 values are missing.*: row 6, rows 22 to 23\. Set gaps"):
        read([form.format(t="year", v="level"), *rows(form, values=values)])


def test_a_row_of_separators_is_a_gap_but_a_blank_row_is_not(read):
    lines = rows("{t},{v}", VALUES[::-1])
    assert len(read([*lines[:9], "", *lines[9:]], column=2).values) == 60
    with pytest.raises(ValueError, match="missing: row 10"):
        read([*lines[:9], ",", *lines[9:]], column=2)


@pytest.mark.parametrize(
    ("gaps", "values", "following"),
    [
        ("interpolate", [1, 2, 4, 6, 8, 7], "8"),
        ("close", [1, 2, 4, 8, 7], "8"),
        ("longest", [1, 2, 4], "5"),
        ("last", [8, 7], "8"),
    ],
)
def test_ways_to_go_on(read, gaps, values, following):
    series = read("t,x\n1,\n2,1\n3,2\n4,4\n6,8\n7,7\n8,5\n", gaps=gaps, missing=[5])
    assert (series.values.tolist(), series.times_after(1)) == (values, [following])
    assert "3 values are missing: row 2, 5 skipped between rows 5 and 6, row 8" in series.notes[0]


def test_sentinels_are_told_from_real_values(read):
    wave = (1500 * np.sin(np.arange(3000) / 50)).round()
    assert likely_sentinels(np.r_[wave, -998, -999, -1000, wave[::-1]]) == []
    assert likely_sentinels(np.r_[wave[:90], -999, wave[90:]]) == [-999]
    assert likely_sentinels(np.r_[VALUES, -99.99].astype("float32").astype(float)) == [-99.99]
    assert likely_sentinels(np.random.default_rng(0).integers(-100, 100, 5000).astype(float)) == []
    assert likely_sentinels(np.random.default_rng(0).poisson(3, 500).astype(float)) == []
    assert read([*rows("{v}"), "-999"], missing=()).values[-1] == -999


def test_columns_are_listed_and_chosen(read):
    lines = ["year,Level (m),flow", *rows("{t},{v},-{v}")]
    with pytest.raises(ValueError, match=r"one of 2 'Level \(m\)' \(starts 20.0\), 3 'flow'"):
        read(lines)
    assert [read(lines, column=name).values[0] for name in ("level", "FLOW", 3, "2")] == [20, -20, -20, 20]
    with pytest.raises(ValueError, match="column 'depth' is not among"):
        read(lines, column="depth")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([""], "no numbers"),
        (["level", "about 1.5", *rows("{v}")], "row 2, 'about 1.5', could be a damaged row"),
        (["O.5", *rows("{v}")], "row 1, 'O.5', could be a damaged row or a header: .* set header to yes"),
        (["O949,20.5", *rows("{t},{v}")], "row 1, .* could be a damaged row"),
        ([*rows("{t},{v}"), "next,20.5"], "time in row 61"),
        ([*rows("{v}"), "20.5x"], "row 61 has '20.5x'"),
        (["t,x,remark", '1,2,"open', *rows("{t},{v},", range(2, 62)), '62,1,shut"'], "quote in row 2"),
        (["0", *rows("{v:.0f}")], "header, such as pandas writes, or the first sample: set header"),
        (rows("{t},{v:02.0f}", values=VALUES - 10), "decimal comma or two columns: set decimal"),
        (["price,x", *rows("{t},{v}")], "'price' moves in even steps.* set time to 1 or to"),
        (["week,x", *rows("{t},{v}", np.roll(np.arange(60), 20))], "starts over in row 22"),
        (["t,x", *rows("{t},{v}", np.roll(np.arange(60), 20))], "starts over in row 22"),
        (rows("{t:%d/%m/%Y},{v}", DAYS[12:24], VALUES[:12]), "could be 2020-0.-0. or .* set dates to"),
        (["when,x", *rows("{t:%d} brumaire {t:%Y} CE,{v}", DAYS)], "time in row 2"),
        (["t,site,x", *rows("{t},{v}", [f"{k // 3},{'abc'[k % 3]}" for k in range(60)])], "the same time"),
        (["t,x", *rows("{t},{v}", np.arange(60) // 2, VALUES[:30].repeat(2))], "the same time"),
        (["x", '""', *rows("{v}"), '""'], "2 values are missing: row 2, row 63"),
        (["year,x", "1949;20.5", *rows("{t},{v}")], "row 2, '1949;20.5', could be a damaged row"),
        (["site,x", "A,20.5 (estimated)", *rows("A,{v}")], "row 2, .* could be a damaged row"),
        (["x", "ERR", *rows("{v}")], "row 2, 'ERR', could be a damaged row"),
        (["3.1 Results", *rows("{v}")], "row 1, .* could be a damaged row or a header"),
        (["x", "142 estimated", *rows("{v:.0f}")], "row 2, .* could be a damaged row"),
        (["year,x", *rows("{t},{v}"), "2010;20.5"], "row 62"),
        (["name,x", *rows("Ann,{v}"), "Max,20.5"], "could be a summary or a sample"),
        (["2020", *rows("{v}")], "'2020', could be a header"),
        (["1,2,3", *rows("{v},{v},{v}")], "'1,2,3', could be a header"),
        (["year;x", *rows("{t};{v:.3f}")], "could be 20 or 20000"),
        (["year\tx", *rows("{t}\t{v:.3f}"), "2010\t987", "2011\t985"], "could be 20 or 20000"),
        (["month,x", *rows("{t:%b},{v}", MONTHS[::-1])], "run backwards"),
        (["when,x", *rows("{t:%b %d},{v}", DAYS)], "time in row 2"),
        (["year", *rows("{t}")], "no column of values"),
        (["year,x", "1949,oops", *rows("{t},{v}")], "row 2 has 'oops'"),
        ([*rows("{v}"), "oops", "1"], "row 61 has 'oops'"),
        ([*rows("{t},{v}"), "2010,1,5"], "row 61 has 3 cells"),
        ([*rows("{t},{v}"), "2009,1"], "rows 60 and 61 have the same time"),
        ([*rows("{t},{v}"), "2010.5,1"], "rows 60 and 61 break the even spacing"),
        ([*rows("{t},{v}"), "1e12,1"], "too far apart"),
        ([*rows("{t:%Y-%m-%d},{v}", DAYS), "2020-02-31,1"], "time in row 61"),
        (["12,5", "14,25", "11,75", "19,5"], "decimal comma or two columns"),
        (["t,x", "1,NaN", "2,", "3,1e999"], "every value is missing"),
    ],
)
def test_faults_are_named(read, lines, message):
    with pytest.raises(ValueError, match=message):
        read(lines)


def test_time_can_be_ignored(read):
    assert len(read([*rows("{t},{v}"), "2009,1"], time="none").values) == 61


def test_long_files_keep_every_row_and_the_limit_holds(read, monkeypatch):
    values = np.random.default_rng(0).normal(size=2501)
    assert np.array_equal(read([*rows("{t};{c}", range(2501), values), "Source: us"]).values, values)
    monkeypatch.setattr(series_module, "MAX_SERIES_LENGTH", 10)
    with pytest.raises(ValueError, match="past the limit"):
        read(rows("{v}"))


def test_numpy_files(tmp_path):
    path = tmp_path / "series.npy"
    table = np.c_[YEARS, VALUES]
    for array in (
        VALUES,
        VALUES[:, None],
        table,
        table[::-1],
        table.T,
        np.rec.fromarrays(table.T, names="t,x"),
    ):
        np.save(path, array)
        assert np.array_equal(read_series(path).values, VALUES)
    for array, message in [
        (np.c_[VALUES, -VALUES], "several columns"),
        (np.r_[1, np.nan, 3], "row 2"),
        (VALUES * 1j, "real numbers"),
        (np.array([{}]), "not a whole array"),
        (np.ones((2, 2, 2)), "shape"),
    ]:
        np.save(path, array)
        with pytest.raises(ValueError, match=message):
            read_series(path)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_a_long_file_keeps_its_row_numbers_past_comments_and_quoted_lines(tmp_path, ending):
    values = np.random.default_rng(0).normal(size=20_000)
    lines = [f"site,{time},{value}" for time, value in enumerate(values)]
    lines[5000:5100] = [f'"two{ending}lines"{line[4:]}' for line in lines[5000:5100]]
    lines[9000:9000] = ["# site,9000,1.5"]
    lines[15_001] = "site,15000,"
    (path := tmp_path / "long.csv").write_bytes(ending.join(["place,t,x", *lines]).encode())
    series = read_series(path, gaps="close")
    assert series.values.tolist() == np.delete(values, 15_000).tolist()
    assert "row 15103;" in series.notes[0]


@pytest.mark.parametrize("marker", [-99.99, 999.9, 9.96921e36, -3.4028235e38])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_fill_values_are_found_in_either_precision(marker, kind):
    assert marker in likely_sentinels(np.r_[VALUES, marker].astype(kind).astype(float))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_read_in_part(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ValueError, match="save it to a file"):
        read_series(tmp_path / "pipe")


def test_a_first_zero_far_from_the_rest_is_a_question(read):
    """A sensor may start at 0, and pandas writes the same bytes for a column without a name."""
    lines = ["0", *map(str, 400.125 + np.arange(60) % 7)]
    with pytest.raises(ValueError, match="set header to yes or no"):
        read(lines)
    assert [len(read(lines, header=header).values) for header in (True, False)] == [60, 61]


def test_a_first_row_that_a_stray_delimiter_lengthens_is_no_header(read):
    lines = rows("{t:%Y-%m-%d},{v}", DAYS)
    with pytest.raises(ValueError, match="row 2"):
        read(["when,x", f"Dec 20th,2019 AD,{VALUES[0]}", *lines[1:]])
