import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from series_commands import HENON, MONTHS, QUICK, WAVE, columns, run, save_examples

import rctheory as rc


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_examples()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wave.npz"
    rc.Forecaster("quick").fit(WAVE[:120]).save(path)
    return f"--model {path}"


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(rc.Forecaster, "fit", lambda *_: pytest.fail("the fit was started"))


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
