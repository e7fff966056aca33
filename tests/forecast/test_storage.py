import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from rctheory import Forecaster

RELEASED = Path(__file__).parent / "released"


@pytest.fixture
def saved(henon_model, tmp_path):
    henon_model.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.fixture(scope="module")
def small_model():
    return Forecaster("quick").fit(np.sin(0.3 * np.arange(100)))


def rewrite(path, header=(), **arrays):
    with np.load(path) as archive:
        old = dict(archive)
    np.savez(path, **{**old, "header": json.dumps(json.loads(str(old["header"])) | dict(header)), **arrays})


class Trap:
    """Creates a file when it is unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("name", ["henon_model", "noisy_model", "small_model"])
def test_a_loaded_model_is_the_saved_one(request, name, tmp_path):
    model = request.getfixturevalue(name)
    model.save(tmp_path / "no suffix")
    loaded = Forecaster.load(tmp_path / "no suffix")
    assert np.array_equal(loaded.forecast(30), model.forecast(30))
    assert np.array_equal(loaded.predict(30), model.predict(30))
    assert np.array_equal(loaded.interval(30), model.interval(30))
    assert loaded.summary() == model.summary()
    assert np.array_equal(loaded.error_band(500), model.error_band(500), equal_nan=True)
    assert (loaded.describe(), loaded.get_params()) == (model.describe(), model.get_params())


def test_pickles_are_refused_unread(saved, tmp_path):
    trap = Trap(tmp_path / "sprung")
    rewrite(saved, tail=np.array([trap]))
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(trap))
    for path in (saved, tmp_path / "model.pkl"):
        with pytest.raises(ValueError, match="cannot load"):
            Forecaster.load(path)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": {"version": 3}}, "it has version 3, and this release reads 1 to 2"),
        ({"header": {"format": "other"}}, "its format is 'other'"),
        ({"header": {"method": "oracle"}}, "'oracle' is unknown"),
        ({"header": {"scale": [0]}}, "scale must be positive"),
        ({"main_radii": np.ones((1, 999))}, "main_radii has the wrong shape"),
        ({"main_phases": np.full((1, 3), np.nan)}, "main_phases must be finite"),
        ({"guard_analogues": np.zeros(1)}, "shorter than the rule's memory"),
        ({"noise_lags": np.full(5, 999)}, "noise_lags reach past"),
        ({"fallback_extents": np.full((1, 4), 999)}, "does not match the rule"),
        ({"tail": np.zeros(0)}, "the length of tail"),
    ],
)
def test_a_file_that_does_not_hold_together_is_refused(saved, change, message):
    rewrite(saved, **change)
    with pytest.raises(ValueError, match=message):
        Forecaster.load(saved)


def test_a_damaged_file_is_refused_or_gives_the_same_forecast(small_model, tmp_path):
    path = tmp_path / "model.npz"
    small_model.save(path)
    whole, refused = path.read_bytes(), 0
    flips = [whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in range(0, len(whole), 211)]
    for content in [b"", whole[:-50], *flips]:
        path.write_bytes(content)
        try:
            loaded = Forecaster.load(path)
        except ValueError:
            refused += 1
        else:
            assert np.array_equal(loaded.forecast(5), small_model.forecast(5))
    assert refused > len(flips) / 2


def test_an_interrupted_save_leaves_the_earlier_model(henon_model, saved, monkeypatch):
    def fill_disk(file, **arrays):
        file.write(b"half")
        raise OSError("no space left")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", fill_disk)
    with pytest.raises(OSError, match="no space"):
        henon_model.save(saved)
    assert [path.read_bytes() for path in saved.parent.iterdir()] == [before]


def test_another_file_is_replaced_only_by_force(small_model, tmp_path):
    np.savez(tmp_path / "mine.npz", A=np.eye(2))
    with pytest.raises(ValueError, match="exists"):
        small_model.save(tmp_path / "mine.npz")
    small_model.save(tmp_path / "mine.npz", force=True)
    small_model.save(tmp_path / "mine.npz")


@pytest.mark.parametrize("name", ["clean", "noisy", "linear"])
def test_a_model_of_version_1_forecasts_as_it_did_even_when_saved_again(name, tmp_path):
    expected = json.loads((RELEASED / "expected.json").read_text())[name]
    first = Forecaster.load(RELEASED / f"model-{name}.npz")
    first.save(tmp_path / "again.npz")
    for model in (first, Forecaster.load(tmp_path / "again.npz")):
        assert model.forecast(8) == pytest.approx(expected["forecast"], abs=1e-9)
        assert model.error_band(8).tolist() == expected["band"]
        assert (model.method_, model.valid_horizon_) == (expected["method"], expected["valid_horizon"])
        lower, upper = model.interval(8)
        assert (upper - lower) / 2 == pytest.approx(model.error_band(8), rel=0.7)
        assert np.all(np.abs(model.predict(8) - model.forecast(8)) < 2 * model.error_band(8) + 1e-12)
        assert model.method_ in model.summary()


def test_a_model_of_version_1_still_switches_to_its_linear_rule_and_widens_its_interval(henon):
    model, strange = Forecaster.load(RELEASED / "model-clean.npz"), 5 * henon[:100]
    assert model.forecast(300, strange)[100:] == pytest.approx(henon.mean(), abs=0.05)
    assert np.diff(model.interval(1, strange), axis=0) > 1
