import pytest

import rctheory as rc
from rctheory.files import sheet
from rctheory.files.cells import parse_number


def read(tmp_path, text, encoding="utf-8", **options):
    (path := tmp_path / "table.txt").write_bytes(text.encode(encoding))
    return rc.read_series(path, **({"column": "all", "time": "none"} | options))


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
def test_every_spelling_gives_the_same_numbers(tmp_path, text):
    assert read(tmp_path, text, column=[1, 2]).values.tolist() == [[1.5, -2], [3, 4000.25]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path, "Höhe;T (°C)\n1;2\n", encoding).names == ("Höhe", "T (°C)")


@pytest.mark.parametrize(
    ("text", "values"), [("1,05\n2,5\n", [1.05, 2.5]), ("1,5\n2\n", [1.5, 2]), ("-0,5\n2,5\n", [-0.5, 2.5])]
)
def test_one_column_of_decimal_commas(tmp_path, text, values):
    assert read(tmp_path, text).values.tolist() == values


def test_a_comma_that_could_be_either_is_chosen_by_the_user(tmp_path):
    assert read(tmp_path, "a,b\n1,5\n2,5\n", column=2).values.tolist() == [5, 5]
    assert read(tmp_path, "1,5\n2,5\n", decimal=",").values.tolist() == [1.5, 2.5]
    assert read(tmp_path, "1,5\n2,5\n", decimal=".", column=2).values.tolist() == [5, 5]


def test_thousands_or_decimals_are_not_guessed(tmp_path):
    text = '1,"1,234"\n2,987\n'
    with pytest.raises(ValueError, match=r"could be 1\.234 or 1234"):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal=".").values.tolist() == [1234, 987]


@pytest.mark.parametrize(
    "cell", ["1_000", "1.2.3", "01.02.2020", "1 2", "", "e5", "1,2,3", "1/2", "(1)", "2³"]
)
def test_near_numbers_are_not_numbers(cell):
    assert parse_number(cell) is None


def test_binary_and_huge_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="not text"):
        read(tmp_path, "PK\x03\x04\0\0\0\x01")
    monkeypatch.setattr(sheet, "MAX_FILE_BYTES", 3)
    with pytest.raises(ValueError, match="limit"):
        read(tmp_path, "1\n2\n")
