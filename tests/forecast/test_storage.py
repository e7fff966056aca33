import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from rctheory import Forecaster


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
        ({"header": {"version": 2}}, "it has version 2, and this release reads 1"),
        ({"header": {"format": "other"}}, "its format is 'other'"),
        ({"header": {"method": "oracle"}}, "'oracle' is unknown"),
        ({"header": {"scale": 0}}, "scale must be positive"),
        ({"main_radii": np.ones((1, 999))}, "main_radii has the wrong shape"),
        ({"main_phases": np.full((1, 3), np.nan)}, "main_phases must be finite"),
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
    flips = [whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in range(0, len(whole), 23)]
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
