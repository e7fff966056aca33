import numpy as np
import pytest

from rctheory.embedding.double_points import return_gaps
from rctheory.embedding.injectivity import check_injectivity
from rctheory.embedding.sampled_map import (
    SampledMap,
    interpolate,
    interpolation_error,
    standardised,
    transient,
    whitened,
)
from rctheory.reservoirs import LinearReservoir
from rctheory.reservoirs.tanh import TanhReservoir
from rctheory.systems.attractors import henon, lorenz

RESERVOIRS = {
    "small": lambda: LinearReservoir.random(5, spectral_radius=0.3, rng=1),
    "large": lambda: LinearReservoir.random(60, spectral_radius=0.95, rng=2),
    "haar": lambda: LinearReservoir.haar(20, rng=3),
    "delays": lambda: LinearReservoir.takens(7),
    "tanh": lambda: TanhReservoir.random(20, input_scale=0.05, bias_scale=0.3, leak=0.5, rng=4),
}
ANGLES = {
    "one turn": np.linspace(0, 2 * np.pi, 200) + 0.1,
    "repeating samples": np.arange(1000) * 2 * np.pi / 50 + 0.03,
    "a few fine turns": np.arange(5000) / 250,
    "jumps": np.arange(1500.0),
}


@pytest.fixture(scope="module")
def attractor():
    return lorenz(4000, discard=3000)


def circle(angle):
    return np.c_[np.cos(angle), np.sin(angle)]


@pytest.mark.parametrize("family", RESERVOIRS)
def test_lorenz_passes_through_x_and_fails_through_z(attractor, family):
    reservoir = RESERVOIRS[family]()
    assert check_injectivity(attractor, reservoir.drive(attractor[:, 0])).outcome == "holds"
    states = reservoir.drive(attractor[:, 2])
    verdict = check_injectivity(attractor, states)
    assert (verdict.outcome, verdict.basis) == ("fails", "sampled")
    first, second = verdict.witness["points"]
    assert np.linalg.norm(first * [-1, -1, 1] - second) < 0.05 * np.linalg.norm(first - second)
    np.testing.assert_allclose(attractor[verdict.witness["rows"]], [first, second], atol=1.5)
    assert np.linalg.norm(np.subtract(*verdict.witness["images"])) < 0.05 * np.linalg.norm(states.std(axis=0))


def test_a_long_run_through_x_passes_despite_the_pinch_at_the_z_axis():
    points = lorenz(60_000, discard=2000)
    assert check_injectivity(points, LinearReservoir.takens(5).drive(points[:, 0])).outcome == "holds"


@pytest.mark.parametrize("axes", [[0, 1], [0, 2], [1, 2], [0]])
def test_projections_of_lorenz_fail(attractor, axes):
    verdict = check_injectivity(attractor, attractor[:, axes])
    assert verdict.outcome == "fails"
    assert verdict.witness["gap"] < 1e-6 < 0.25 <= verdict.witness["distance"]


@pytest.mark.parametrize("sampling", ANGLES)
def test_curves(sampling):
    angle = ANGLES[sampling]
    points, eight = circle(angle), np.c_[np.cos(angle), np.sin(2 * angle)]
    identity = check_injectivity(points, points)
    assert (identity.outcome, identity.margin) == ("holds", pytest.approx(1, abs=0.07))
    assert check_injectivity(points, np.c_[eight, 1e-6 * np.sin(angle)]).outcome == "holds"
    assert check_injectivity(points, circle(2 * angle) + 0.3 * points).outcome == "fails"
    crossing = check_injectivity(points, np.c_[eight, np.cos(2 * angle)])
    assert crossing.outcome == "fails"
    tolerance = 0.02 if sampling == "jumps" else 1e-3
    rows = np.array(crossing.witness["times"])
    np.testing.assert_allclose(np.cos(angle[0] + rows * (angle[1] - angle[0])), 0, atol=tolerance)


@pytest.mark.parametrize("sampling", ["one turn", "a few fine turns"])
def test_a_near_miss_that_the_samples_resolve_is_no_crossing(sampling):
    angle = ANGLES[sampling]
    images = np.c_[np.cos(angle), np.sin(2 * angle), np.cos(2 * angle) + 0.003 * np.sin(angle)]
    verdict = check_injectivity(circle(angle), images)
    assert verdict.outcome == "holds"
    assert 0 < verdict.margin < 0.01


def test_maps():
    points = henon(2000, discard=50)
    assert check_injectivity(points, LinearReservoir.takens(2).drive(points[:, 0])).outcome == "holds"
    assert check_injectivity(points, points[:, 0]).outcome == "fails"
    cycle = np.tile([0, 1, 2], 30)
    assert check_injectivity(cycle, np.tile([0, 1, 1.001], 30)).outcome == "holds"
    assert check_injectivity(cycle, np.tile([0, 1, 1], 30)).outcome == "fails"


def test_units_do_not_matter(attractor):
    plain = check_injectivity(attractor, attractor)
    scaled = check_injectivity(np.c_[attractor * [1e300, 1, 1e-300], np.ones(4000)], attractor * 1e-290)
    assert (scaled.outcome, scaled.margin) == ("holds", pytest.approx(plain.margin, rel=1e-3))


@pytest.mark.parametrize("spoil", [lambda x: x.astype("float32"), lambda x: x.round(4), lambda x: x + 1e7])
def test_rounding_does_not_hide_a_fold(attractor, spoil):
    states = RESERVOIRS["haar"]().drive(attractor[:, 2])
    assert check_injectivity(attractor, spoil(states)).outcome == "fails"


def test_constant_images_fail(attractor):
    assert check_injectivity(attractor, np.ones((4000, 2))).outcome == "fails"


def test_a_start_up_transient_is_no_witness():
    points = circle(np.arange(2000) / 10)
    # The first images lie on the far side of the circle.
    images = points * (1 - 2 * 0.8 ** np.arange(2000))[:, None]
    assert check_injectivity(points, images).outcome == "holds"


@pytest.mark.parametrize(
    ("rows", "reason"), [(slice(19), "too few"), (slice(600), "too short"), ([7] * 50, "come to rest")]
)
def test_too_little_data_is_undecided(attractor, rows, reason):
    verdict = check_injectivity(attractor[rows], attractor[rows])
    assert verdict.outcome == "undecided"
    assert reason in verdict.reason


def test_images_that_never_recur_are_undecided():
    verdict = check_injectivity(henon(300), np.random.default_rng(0).normal(size=(300, 30)))
    assert verdict.outcome == "undecided"
    assert "resolve" in verdict.reason


@pytest.mark.parametrize(
    ("points", "images", "message"),
    [
        (np.ones(30), np.ones(31), "images must have one row for each of the 30"),
        (np.ones((30, 1, 1)), np.ones(30), "points must"),
        (np.ones(30), np.ones((30, 0)), "images must"),
        (np.ones(30), np.full(30, np.nan), "images must be finite"),
    ],
)
def test_bad_arguments(points, images, message):
    with pytest.raises(ValueError, match=message):
        check_injectivity(points, images)


def test_interpolation_is_exact_for_cubics_and_knows_its_error():
    cubic, rows, times = np.polynomial.Polynomial([1, -2, 3, 0.5]), np.arange(9.0), np.array([0, 0.3, 4.6, 8])
    position, velocity = interpolate(cubic(rows)[:, None], times)
    np.testing.assert_allclose([position[:, 0], velocity[:, 0]], [cubic(times), cubic.deriv()(times)])
    quartic = rows[:, None] ** 4
    assert interpolation_error(quartic, times) == pytest.approx(2.4)
    assert interpolate(quartic, np.array([4.5]))[0] == pytest.approx(4.5**4 - 9 / 16)


def test_passage_on_a_line():
    line = np.arange(40.0)[:, None] / 10
    sampled = SampledMap(line, np.where(line < 2, 3 * line, 5 * line - 4), 0, True, False)
    arrives, leaves, stretch = sampled.passage(np.array([0, 20, 39]))
    assert (arrives.tolist(), leaves.tolist()) == ([0, 17, 36], [3, 23, 39])
    assert stretch == pytest.approx([3, 3, 5])


def test_return_gaps_measure_the_pitch_of_a_spiral():
    angle = np.arange(400) / 10
    spiral = circle(angle) * (1 + angle / (200 * np.pi))[:, None]
    gaps = return_gaps(SampledMap(spiral, 2 * spiral, 0, True, False), np.array([5, 200]))
    assert gaps == pytest.approx(0.02, rel=1e-2)
    assert return_gaps(SampledMap(spiral[:40], spiral[:40], 0, True, False), np.array([20])) == np.inf


def test_the_transient_ends_after_the_last_outlier():
    white = np.ones((1000, 1))
    assert transient(white, 100) == 20
    white[[60, 70]] = [[1.6], [1.4]]
    assert transient(white, 100) == 61


def test_only_faint_rough_directions_of_a_flow_are_dropped():
    wave, noise = np.sin(np.arange(500) / 9), np.random.default_rng(0).normal(size=500)
    widths = [
        whitened(np.c_[wave, wave + size * noise], 0, smooth=smooth).shape[1]
        for size, smooth in [(1e-5, True), (1e-5, False), (1e-2, True), (1e-11, False)]
    ]
    assert widths == [1, 2, 2, 1]


def test_each_coordinate_is_standardised_by_itself():
    samples = standardised(np.random.default_rng(0).normal([5, -3], [1, 100], (50, 2)))
    np.testing.assert_allclose([samples.mean(axis=0), samples.std(axis=0)], [[0, 0], [1, 1]], atol=1e-12)


def test_the_rounding_of_float32_is_not_a_direction():
    images = np.random.default_rng(0).normal(size=(30_000, 1)) * [1, np.pi]
    white, again = (whitened(images.astype(np.float32).astype(float), 0, smooth=False) for _ in range(2))
    assert white.shape[1] == 1
    assert (white == again).all()


def test_the_reason_says_what_was_found(attractor):
    x, z = (check_injectivity(attractor, RESERVOIRS["small"]().drive(attractor[:, k])) for k in (0, 2))
    assert x.reason.startswith("no two distinct points")
    assert "apart" in z.reason
