import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from series_commands import HENON, MONTHS, QUICK, WAVE, columns, run, save, save_examples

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


def test_the_command_reports_the_expected_value_and_the_interval_at_the_level_asked_for():
    np.save("noise.npy", noise := np.random.default_rng(0).normal(size=60))
    line = "forecast noise.npy --effort quick --steps 200 --level 0.5 --json --save-model noise.npz"
    data, model = json.loads(run(line).stdout), rc.Forecaster.load("noise.npz")
    assert data["forecast"] == model.predict(200, noise).tolist()
    assert [data["lower"], data["upper"]] == np.array(model.interval(200, noise, data["level"])).tolist()


def test_several_columns_with_a_gap_are_forecast_and_matched_by_name():
    other = np.arange(132) / 4
    save("two.csv", [f"{'' if t == 50 else WAVE[t]},{other[t]}" for t in range(120)], "month,=a,$b")
    line = "forecast two.csv --gaps keep --effort quick --steps 3"
    assert run(f"{line} --column all --out next.csv --save-model two.npz").exit_code == 0
    table = columns(Path("next.csv").read_text())
    assert list(table) == [
        "step",
        "time",
        "forecast_1",
        "lower_1",
        "upper_1",
        "forecast_2",
        "lower_2",
        "upper_2",
    ]
    np.testing.assert_allclose(np.array(table["forecast_2"], float), other[120:123], atol=1e-6)
    data = json.loads(run(f"{line} --column 3 --column 2 --model two.npz --json").stdout)
    assert data["columns"] == ["$b", "=a"]
    np.testing.assert_allclose(data["forecast"], np.c_[other, WAVE][120:123], atol=1e-6)
    assert "fitted to 2 columns" in run(f"{line} --column 2 --model two.npz").stderr


def test_interpolated_values_are_not_learned():
    data = json.loads(run(f"forecast gap.csv {QUICK} --gaps interpolate --json").stdout)
    assert data["model"]["samples"] == 119
    np.testing.assert_allclose(data["forecast"], WAVE[120:123], atol=1e-6)


@pytest.mark.parametrize("option", ["--out", "--save-model"])
def test_a_users_file_is_replaced_only_by_force(model, option):
    Path("mine.json").write_text("[1]")
    assert run(f"forecast wave.csv --steps 1 {model} {option} mine.json").exit_code == 2
    assert Path("mine.json").read_text() == "[1]"
    assert run(f"forecast wave.csv --steps 1 {model} {option} mine.json --force").exit_code == 0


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


def test_a_saved_model_says_that_a_series_is_unlike_its_own_and_stays_at_its_level(model):
    np.savetxt("high.txt", 1000 + 100 * np.random.default_rng(0).normal(size=100))
    found = run(f"forecast high.txt --steps 50 {model} --json")
    assert "figures above do not hold" in found.stderr
    assert json.loads(found.stdout)["forecast"] == pytest.approx([1000] * 50, abs=400)
    assert min(json.loads(found.stdout)["lower"]) >= 0
    assert "do not hold" not in run(f"forecast wave.csv --steps 5 {model}").stderr
