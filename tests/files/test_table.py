import pytest

from rctheory.files import table as table_module
from rctheory.files.cells import parse_number
from rctheory.files.table import read_table


def saved(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "table.txt"
    path.write_bytes(text.encode(encoding))
    return read_table(path, **options)


def grid(table):
    return [table.numbers(row.cells) for row in table.rows() if row.cells]


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n3,4000.25\n",
        "1.5, -2,\r\n3, 4000.25,\r\n",
        "1.5,-2\r3,4000.25",
        "1,5;-2\n3;4000,25\n",
        "1,5;−2\n3;4.000,25\n",
        "1,5;-2\n3;4 000,25\n",
        "1,5\t-2\n3\t4000,25\n",
        "1.5|-2\n3|4000.25\n",
        "  1,5     -2\n    3 4000,25\n",
        "1.5 \t -2\n3   4000.25\n",
        '"1,5","-2"\n"3","4000,25"\n',
        '1.5,-2\n3,"4,000.25"\n',
        "# a, b; c\n0.15D+01 -2 # first\n\n% note\n3 4000.25\n",
    ],
)
def test_every_spelling_gives_the_same_grid(tmp_path, text):
    assert grid(saved(tmp_path, text)) == [[1.5, -2], [3, 4000.25]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_encodings(tmp_path, encoding):
    rows = list(saved(tmp_path, "Höhe;°C\n1;2\n", encoding).rows())
    assert rows == [(1, ["Höhe", "°C"]), (2, ["1", "2"])]


def test_a_legacy_encoding_keeps_the_numbers(tmp_path):
    assert grid(saved(tmp_path, "Höhe;°C\n1,5;2\n", "cp1252"))[1] == [1.5, 2]


def test_line_numbers_count_comments_and_blank_rows(tmp_path):
    table = saved(tmp_path, "# t x\n1\n\n#N/A\n")
    assert list(table.rows()) == [(2, ["1"]), (3, []), (4, ["#N/A"])]
    assert [table.line(number) for number in (1, 2, 3)] == ["  t x", "1", ""]


@pytest.mark.parametrize(
    ("text", "values"), [("1,05\n2,5\n", [1.05, 2.5]), ("1,5\n2\n", [1.5, 2]), ("-0,5\n2,5\n", [-0.5, 2.5])]
)
def test_one_column_of_decimal_commas(tmp_path, text, values):
    assert grid(saved(tmp_path, text)) == [[value] for value in values]


def test_a_comma_that_could_be_either_is_flagged(tmp_path):
    assert saved(tmp_path, "1,5\n2,5\n").comma_is_ambiguous
    assert not saved(tmp_path, "a,b\n1,5\n2,5\n").comma_is_ambiguous
    assert grid(saved(tmp_path, "1,5\n2,5\n", decimal=",")) == [[1.5], [2.5]]
    assert grid(saved(tmp_path, "1,5\n2,5\n", decimal=".")) == [[1, 5], [2, 5]]


def test_thousands_or_decimals_are_not_guessed(tmp_path):
    text = '1,"1,234"\n2,987\n'
    with pytest.raises(ValueError, match=r"could be 1\.234 or 1234"):
        saved(tmp_path, text)
    assert grid(saved(tmp_path, text, decimal=".")) == [[1, 1234], [2, 987]]


@pytest.mark.parametrize("cell", ["1_000", "1.2.3", "01.02.2020", "1 2", "", "e5", "1,2,3"])
def test_near_numbers_are_not_numbers(cell):
    assert parse_number(cell) is None


def test_binary_and_huge_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="not text"):
        saved(tmp_path, "PK\x03\x04\0\0\0\x01")
    monkeypatch.setattr(table_module, "MAX_FILE_BYTES", 3)
    with pytest.raises(ValueError, match="limit"):
        saved(tmp_path, "1\n2\n")
