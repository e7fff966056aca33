import csv
import errno
import io
import json
import os
from pathlib import Path

import matplotlib.text
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import rctheory as rc
from rctheory.cli import main
from rctheory.report import embedding_figures
from rctheory.systems.attractors import henon

HENON = henon(1003, discard=100)[:, 0]
WAVE = 20 + np.sin(np.arange(132) * np.pi / 6)
MONTHS = [str(month) for month in np.datetime64("2010-01") + np.arange(132)]
QUICK = "--effort quick --steps 3"


def save(name, values, header="month,level"):
    rows = [f"{month},{value}" for month, value in zip(MONTHS, values, strict=False)]
    Path(name).write_text("\n".join([header, *rows]), encoding="utf-8")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("henon.txt", HENON[:1000])
    save("wave.csv", WAVE[:120])
    save("gap.csv", np.r_[WAVE[:50], -99.99, WAVE[51:120]])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wave.npz"
    rc.Forecaster("quick").fit(WAVE[:120]).save(path)
    return f"--model {path}"


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(rc.Forecaster, "fit", lambda *_: pytest.fail("the fit was started"))


def run(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def columns(text):
    return {name: cells for name, *cells in zip(*csv.reader(io.StringIO(text)), strict=True)}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_a_chaotic_series_is_continued_and_a_saved_model_repeats_it(request):
    first = run(f"forecast henon.txt {QUICK} --json --save-model model.npz")
    data = json.loads(first.stdout)
    np.testing.assert_allclose(data["forecast"], HENON[1000:], atol=1e-3)
    assert (first.exit_code, data["model"]["method"], data["times"]) == (0, "reservoir", None)
    assert "persistence" in first.stderr
    assert "autoregression" in first.stderr
    request.getfixturevalue("no_fit")
    assert json.loads(run("forecast henon.txt --steps 3 --json --model model.npz").stdout) == data
    np.savetxt("earlier.txt", HENON[:500])
    other = columns(run("forecast earlier.txt --steps 3 --model model.npz").stdout)
    np.testing.assert_allclose(np.array(other["forecast"], float), HENON[500:503], atol=1e-3)


def test_csv_and_json_agree_continue_the_dates_and_come_with_a_plot(model):
    assert run(f"forecast wave.csv --steps 12 {model} --out results").stdout == ""
    table = columns(Path("results/forecast.csv").read_text())
    data = json.loads(Path("results/forecast.json").read_text())
    assert table["time"] == data["times"] == MONTHS[120:]
    assert table["step"] == [str(step) for step in range(1, 13)]
    for name in ("forecast", "lower", "upper"):
        assert list(map(float, table[name])) == data[name]
    np.testing.assert_allclose(data["forecast"], WAVE[120:], atol=1e-6)
    assert np.all(np.diff([data["lower"], data["forecast"], data["upper"]], axis=0) >= 0)
    assert Image.open("results/forecast.png").format == "PNG"


def test_the_band_is_empty_where_it_was_not_measured(model):
    result = run(f"forecast wave.csv --steps 200 {model}")
    assert columns(result.stdout)["upper"][-1] == ""
    assert "the band ends there" in result.stderr
    assert json.loads(run(f"forecast wave.csv --steps 200 {model} --json").stdout)["upper"][-1] is None


@pytest.mark.parametrize("options", ["--gaps last", "--gaps longest --missing -99.99 --missing 0"])
def test_a_sentinel_is_passed_on_request_and_the_user_is_told(model, options):
    result = run(f"forecast gap.csv --steps 2 {model} --json {options}")
    data = json.loads(result.stdout)
    np.testing.assert_allclose(data["forecast"], WAVE[120:122], atol=1e-6)
    assert data["times"] == MONTHS[120:122]
    assert "row 52" in data["notes"][0]
    assert data["notes"][0] in result.stderr


@pytest.mark.parametrize(
    "values",
    [np.full(43, 7.5), np.arange(103) % 2, 1e300 * WAVE[:63], 1e-300 * WAVE[:63]],
    ids=["constant", "two levels", "huge", "tiny"],
)
def test_unusual_series_are_continued_rightly(values):
    np.save("odd.npy", values[:-3])
    assert run(f"forecast odd.npy {QUICK} --out next.json").exit_code == 0
    found = json.loads(Path("next.json").read_text())["forecast"]
    np.testing.assert_allclose(found, values[-3:], atol=1e-6 * values.max())


def test_embed_finds_henon_s_dimension_and_writes_its_states(monkeypatch):
    monkeypatch.setattr(embedding_figures, "_FRAMES", 3)
    result = run("embed henon.txt --animate --json")
    out, data = Path("rctheory-embedding"), json.loads(result.stdout)
    assert (result.exit_code, data["size"], data["lag"], len(data["shares"])) == (0, 2, 1, 10)
    assert data == json.loads((out / "embedding.json").read_text())
    states = np.loadtxt(out / "states.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(states, np.c_[2:1001, HENON[1:1000], HENON[:999]])
    assert Image.open(out / "attractor.gif").n_frames == 3
    assert Image.open(out / "attractor.png").format == Image.open(out / "neighbours.png").format == "PNG"


def test_states_keep_their_own_times_when_gaps_are_closed():
    run("embed gap.csv --gaps close --size 1 --out out")
    table = columns(Path("out/states.csv").read_text())
    assert table["time"] == MONTHS[:50] + MONTHS[51:120]
    assert table["sample"][49:51] == ["50", "52"]


@pytest.mark.parametrize(
    ("values", "status", "text"),
    [
        (np.random.default_rng(0).normal(size=1500), 1, "as for noise"),
        (np.sign(HENON), 3, "too few levels"),
    ],
    ids=["noise", "quantised"],
)
def test_embed_names_no_size_where_there_is_none(values, status, text):
    np.save("odd.npy", values)
    result = run("embed odd.npy --max-size 4")
    assert result.exit_code == status
    assert text in result.stdout
    assert "none found" in result.stdout


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", ["embed", "forecast --steps 3 {}"])
def test_names_stay_text(command, model, monkeypatch):
    name, drawn, draw = r"=cmd|$\frac{$ <b>水", {}, matplotlib.text.Text.draw

    def record(text, renderer):
        drawn[text.get_text()] = text.get_parse_math()
        draw(text, renderer)

    monkeypatch.setattr(matplotlib.text.Text, "draw", record)
    save("$^$.csv", WAVE, header=f"month,{name}")
    run(f"{command.format(model)} $^$.csv --out out")
    assert drawn[f"{name} in $^$.csv"] is False
    assert "=" not in next(Path("out").glob("*.csv")).read_text()
    assert json.loads(next(Path("out").glob("*.json")).read_text())["column"] == name


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("forecast absent.csv --steps 1", "absent.csv"),
        ("forecast . --steps 1", "directory"),
        ("forecast wave.csv", "--steps"),
        ("forecast wave.csv --steps 0", "--steps"),
        ("forecast wave.csv --steps 1 --column depth", "2 'level'"),
        ("forecast two.csv --steps 1", "set --column to one of 2 'a'"),
        ("forecast gap.csv --steps 1", 'row 52. Set --gaps to "interpolate"'),
        ("forecast wave.csv --steps 1 --missing x", "--missing must be a number"),
        ("forecast short.csv --steps 1", "at least 20 values"),
        ("forecast wave.csv --steps 1 --model henon.txt", "cannot load henon.txt"),
        ("forecast wave.csv --steps 1 --out wave.csv", "would be overwritten"),
        ("forecast wave.csv --steps 1 --out link.csv", "would be overwritten"),
        ("forecast wave.csv --steps 1 --save-model wave.csv", "would be overwritten"),
        ("forecast wave.csv --steps 1 --out a.csv --save-model a.png", "two outputs"),
        ("forecast wave.csv --steps 1 --out a.xlsx", "must be a .csv file"),
        ("forecast wave.csv --steps 1 --out henon.txt/a.csv", "cannot write"),
        ("forecast wave.csv --steps 1 --save-model .", "not a file"),
        ("embed states.csv --out .", "would be overwritten"),
        ("embed states.csv", "constant"),
        ("embed short.csv", "at least 100 values"),
        ("embed wave.csv --lag 50", "lag is 50"),
        ("embed wave.csv --size 100 --lag 5", "needs 496 samples"),
    ],
)
def test_bad_input_gets_one_line_before_any_fit_and_changes_nothing(no_fit, line, text):
    save("short.csv", WAVE[:5])
    save("states.csv", np.ones(120))
    save("two.csv", [f"{value},{value**2}" for value in WAVE], header="month,a,b")
    os.link("wave.csv", "link.csv")
    before, result = snapshot(), run(line)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert text in result.stderr
    assert snapshot() == before


@pytest.mark.parametrize(
    ("command", "fault", "status"),
    [
        ("embed", OSError(errno.ENOSPC, "No space left on device"), 2),
        ("forecast --steps 3 {}", KeyboardInterrupt, 130),
    ],
)
def test_a_fault_while_writing_leaves_earlier_output_intact(command, fault, status, model, monkeypatch):
    for name in ("forecast.csv", "forecast.json", "forecast.png", "states.csv", "embedding.json"):
        Path(name).write_text("earlier")
    before, written = snapshot(), []

    def fail_on_the_third(descriptor):
        written.append(descriptor)
        if len(written) == 3:
            raise fault

    monkeypatch.setattr(os, "fsync", fail_on_the_third)
    assert run(f"{command.format(model)} wave.csv --out .").exit_code == status
    assert snapshot() == before
