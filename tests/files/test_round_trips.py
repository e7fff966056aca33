"""Known numbers, written as other programs write them and with one blemish, come back or are refused."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import rctheory as rc

many = settings(max_examples=3 * settings.default.max_examples)
ENTRIES = [
    st.integers(0, 2),
    st.integers(-3000, 3000),
    st.integers(-(10**6), 10**6).map(lambda k: k / 1000),
    st.sampled_from([0, 1, 2, 0.5, -0.25]),
]
MISTYPINGS = ["{}x", "O.5", "1/2", "{}-", "({})", "about 1.5", "{}.5.5", "#DIV/0!", "nan", "1.0e+03 *"]


def savetxt(array, **options):
    np.savetxt(text := io.StringIO(), array, **options)
    return text.getvalue()


def frames(frame):
    """Each writer's text, and its delimiter."""
    whole = frame.astype(int) if (frame % 1 == 0).all(axis=None) else frame
    is_named = frame.columns.dtype.kind != "i"
    return {
        "savetxt": lambda: (savetxt(frame), " "),
        "savetxt, short": lambda: (savetxt(frame, fmt="%.10g", header=" ".join(map(str, frame))), " "),
        "writematrix": lambda: (savetxt(frame, fmt="%.15g", delimiter=","), ","),
        "save -ascii": lambda: (savetxt(frame, fmt="%16.7e", delimiter=""), " "),
        "to_csv": lambda: (whole.to_csv(), ","),
        "to_csv, no index": lambda: (whole.to_csv(index=False), ","),
        "to_csv, no header": lambda: (whole.to_csv(header=False), ","),
        "to_string": lambda: (whole.to_string() + "\n", " "),
        "spreadsheet": lambda: (
            frame.to_csv(index=False, float_format="%.10g", sep="\t", header=is_named),
            "\t",
        ),
        "spreadsheet, German": lambda: (frame.to_csv(index=False, sep=";", decimal=","), ";"),
    }


@st.composite
def blemished(draw, text, mark, rows):
    """The text with one blemish. The last ``rows`` lines are data."""
    lines = text.splitlines()
    at = draw(st.integers(len(lines) - rows, len(lines) - 1))
    cells = lines[at].split(None if mark == " " else mark)
    place = draw(st.integers(0, len(cells) - 1))
    mistyped = [*cells[:place], draw(st.sampled_from(MISTYPINGS)).format(cells[place]), *cells[place + 1 :]]
    changes = {
        "none": lines,
        "title": ["Run 7", "", *lines],
        "details": [f"Site{mark}Oslo", f"Rate{mark}1000", *lines],
        "footer": [*lines, "", "Source: our own"],
        "total": [*lines, mark.join(["Total", *["17"] * max(len(cells) - 1, 1)])],
        "comment": [*lines[:at], "# checked 2 times", *lines[at:]],
        "blank row": [*lines[:at], "", *lines[at:]],
        "margin": [mark + line for line in lines],
        "trailing delimiter": [line + mark for line in lines],
        "Windows": ["\ufeff" + "\r\n".join(lines)],
        "other delimiter": [*lines[:at], (";" if mark != ";" else "\t").join(cells), *lines[at + 1 :]],
        "remark": [*lines[:at], lines[at] + " (estimated)", *lines[at + 1 :]],
        "mistyped": [*lines[:at], mark.join(mistyped), *lines[at + 1 :]],
    }
    name = draw(st.sampled_from(list(changes)))
    note(repr(text := "\n".join(changes[name]) + "\n"))
    return name, text


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("round-trips") / "file.txt"

    def saved(text):
        path.write_bytes(text.encode())
        return path

    return saved


@many
@given(st.data(), st.integers(2, 5), st.sampled_from(ENTRIES), st.sampled_from(["beside", "named", "below"]))
def test_a_reservoir_comes_back_or_is_refused(saved, data, size, entries, layout):
    block = data.draw(arrays(float, (size + 1, size), elements=entries, fill=st.nothing()))
    A, C = block[:-1], block[-1]
    frame = pd.DataFrame(block if layout == "below" else np.column_stack([A, C]))
    if layout == "named":
        frame.columns = [*(f"x{k}" for k in range(size)), "input"]
        frame = frame[data.draw(st.permutations(frame.columns.tolist()))]
    forms = [name for name in frames(frame) if layout != "named" or name.startswith(("to_s", "spread"))]
    text, mark = frames(frame)[data.draw(st.sampled_from(forms))]()
    _, text = data.draw(blemished(text, mark, len(frame)))
    with suppress(ValueError):
        reservoir = rc.read_reservoir(saved(text))
        assert (reservoir.dense_A.tolist(), reservoir.C.tolist()) == (A.tolist(), C.tolist())


@many
@given(st.data(), st.integers(12, 30), st.sampled_from(ENTRIES), st.sampled_from(["", "x", "t x", "0 1"]))
def test_a_series_comes_back_or_is_refused(saved, data, length, entries, names):
    values = data.draw(arrays(float, length, elements=entries, fill=st.nothing()))
    times = data.draw(st.sampled_from([0, 1, 1990])) + np.arange(length)
    frame = pd.DataFrame(np.c_[times, values] if " " in names else values)
    frame.columns = names.split() if "x" in names else frame.columns
    text, mark = frames(frame)[data.draw(st.sampled_from(list(frames(frame))))]()
    _, text = data.draw(blemished(text, mark, length))
    with suppress(ValueError):
        assert rc.read_series(saved(text), missing=[]).values.tolist() == values.tolist()


@many
@given(
    st.data(),
    st.dates(pd.Timestamp("1970").date(), pd.Timestamp("2050").date()),
    st.sampled_from(["h", "D", "7D", "MS", "ME"]),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%d-%b-%Y", "%b %d, %Y"]),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_dated_rows_come_back_in_order_or_are_refused(saved, data, start, step, form, mark, newest_first):
    times = pd.date_range(start, periods=data.draw(st.integers(6, 40)), freq=step)
    frame = pd.DataFrame(
        {"when": times.strftime(form + " %H:%M" * (step == "h")), "x": times.day_of_year / 8}
    )
    text = frame[:-1][:: -1 if newest_first else 1].to_csv(index=False, sep=mark)
    _, text = data.draw(blemished(text, mark, len(frame) - 1))
    with suppress(ValueError):
        series = rc.read_series(saved(text), missing=[])
        assert series.values.tolist() == frame.x[:-1].tolist()
        assert (
            series.times_after(1)[0]
            == times[-1].isoformat()[: 7 if "M" in step else 19 if step == "h" else 10]
        )


@pytest.mark.parametrize("form", frames(pd.DataFrame([[0.5]])))
def test_no_writer_is_simply_refused(saved, form):
    block = np.random.default_rng(0).normal(size=(30, 31)).round(4)
    assert (
        rc.read_reservoir(saved(frames(pd.DataFrame(block))[form]()[0])).C.tolist() == block[:, -1].tolist()
    )
    for frame in (pd.DataFrame({"x": block[0]}), pd.DataFrame({"t": np.arange(31) / 10, "x": block[0]})):
        # Without names, the index beside the times leaves two candidates.
        column = frame.shape[1] + 1 if form == "to_csv, no header" else None
        assert (
            rc.read_series(saved(frames(frame)[form]()[0]), column=column).values.tolist()
            == block[0].tolist()
        )
