"""The forecaster's interface: conventions, kinds of input and refusals."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from rctheory import Forecaster

SINE = np.sin(0.3 * np.arange(120))


def quick(series, **options):
    return Forecaster("quick", **options).fit(series)


def test_scikit_learn_can_clone_it(henon_model):
    copy = clone(henon_model)
    assert copy.get_params() == {"effort": "quick", "rng": 0, "progress": None}
    assert copy.set_params(rng=5).rng == 5
    with pytest.raises(NotFittedError):
        copy.forecast(1)
    assert not hasattr(copy, "method_")
    assert copy.fit(SINE) is copy


@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (3e307, 0), (0.01, 273.15)])
def test_units_and_offset_do_not_matter(henon, scale, offset):
    model = quick(scale * henon[:100] + offset)
    assert model.method_ == "reservoir"
    assert (model.forecast(3) - offset) / scale == pytest.approx(henon[100:103], abs=1e-2)
    assert 0 < model.error_band(1)[0] / scale < 1e-2
    assert (np.array(model.interval(1)).ravel() - offset) / scale == pytest.approx(henon[100], abs=1e-2)


def test_a_seed_fixes_the_model_even_among_threads(henon):
    with ThreadPoolExecutor(3) as pool:
        first, again, _ = pool.map(lambda seed: quick(henon[:60], rng=seed).forecast(30), [1, 1, 2])
    assert np.array_equal(first, again)


@pytest.mark.parametrize("name", ["henon_model", "noisy_model"])
def test_batches_and_threads_give_the_single_forecasts(request, name, henon):
    model, histories = request.getfixturevalue(name), henon[1000:3000].reshape(8, -1)
    singles = [model.forecast(20, history) for history in histories]
    assert np.array_equal(model.forecast(20, histories), singles)
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda history: model.forecast(20, history), histories)), singles)


def test_without_a_history_the_training_series_is_continued(noisy_model, noisy_henon):
    assert np.array_equal(noisy_model.forecast(5), noisy_model.forecast(5, noisy_henon[:600]))
    assert np.array_equal(noisy_model.interval(5), noisy_model.interval(5, noisy_henon[:600]))


def test_the_shortest_history_is_enough_and_one_less_is_refused(henon_model, henon):
    least = henon_model.min_history_
    assert henon_model.forecast(1, henon[900 - least : 900]) == pytest.approx(henon[900], abs=1e-6)
    with pytest.raises(ValueError, match=f"reads the last {least}"):
        henon_model.forecast(1, henon[901 - least : 900])


@pytest.mark.parametrize(
    "dress",
    [
        list,
        lambda values: values.astype(np.uint8),
        lambda values: values[:, None],
        lambda values: pd.Series(values, index=pd.date_range("2020-01-01", periods=len(values))),
        lambda values: pd.Series(values, dtype="Int64"),
        pd.DataFrame,
    ],
)
def test_containers_and_integers_give_the_same_forecast(dress):
    counts = np.tile([3, 250, 7, 90, 0], 20)
    model = quick(dress(counts))
    assert model.forecast(7) == pytest.approx(counts[:7], abs=1e-6)
    assert np.array_equal(model.forecast(7, dress(counts)), model.forecast(7))


def test_the_callers_series_is_neither_changed_nor_kept():
    series = SINE.copy()
    model = quick(series)
    assert np.array_equal(series, SINE)
    before = model.forecast(3)
    series[:] = 0
    assert np.array_equal(model.forecast(3), before)


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (SINE[:19], "at least 20, not 19"),
        ([], "at least 20, not 0"),
        (np.where(np.arange(120) % 2, SINE, np.nan), "too many gaps"),
        (np.full(50, np.nan), "too many gaps"),
        (np.append(np.inf, SINE), r"series\[0\] is infinite"),
        (SINE.reshape(2, -1), "whose rows are times"),
        ([SINE, SINE.reshape(-1, 2)], "the same columns"),
        (pd.Series(SINE, np.arange(120.0) ** 2), "evenly sampled"),
        (pd.Series(SINE, 2020 - np.arange(120)), "sort_index"),
        (pd.DataFrame({"day": pd.date_range("2020", periods=120), "x": SINE}), "set_index"),
        (SINE * 1j, "complex"),
        (["a"] * 50, "real numbers"),
    ],
)
def test_bad_series_are_refused(series, message):
    with pytest.raises(ValueError, match=message):
        quick(series)


def test_bad_options_are_refused(henon_model):
    for call, message in [
        (lambda: Forecaster("fast").fit(SINE), "effort must be one of"),
        (lambda: Forecaster(rng=-1).fit(SINE), "rng must be at least 0"),
        (lambda: Forecaster(rng="a").fit(SINE), "rng must be a whole number"),
        (lambda: Forecaster().fit(SINE, SINE), "y must be None"),
        (lambda: henon_model.forecast(0), "steps must be at least 1"),
        (lambda: henon_model.forecast(2.5), "steps must be a whole number"),
        (lambda: henon_model.forecast(10**7, np.zeros((11, 100))), "past the limit"),
        (lambda: henon_model.forecast(1, np.zeros((2, 2, 100))), "history must have shape"),
        (lambda: henon_model.forecast(1, np.full(100, np.inf)), "history must be finite"),
        (lambda: henon_model.predict(1, np.full(100, np.nan)), "history has 0 samples"),
        (lambda: henon_model.interval(1, level=90), "level must be between 0 and 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_progress_goes_to_standard_error_only_on_request(capsys):
    quick(SINE)
    assert capsys.readouterr() == ("", "")
    quick(SINE, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "Fitting" in err


def test_the_choice_is_reported_beside_the_baselines(henon_model):
    facts = json.loads(json.dumps(henon_model.describe(), allow_nan=False))
    assert facts["valid_horizon"] == henon_model.valid_horizon_ > 20
    assert all(baseline["valid_horizon"] < 2 for baseline in facts["baselines"].values())
    assert facts["reservoirs"][0]["family"] in henon_model.summary()
    assert "each fifth of 500 samples" in henon_model.summary()
