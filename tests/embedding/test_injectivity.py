import numpy as np
import pytest

from rctheory.embedding.injectivity import check_injectivity
from rctheory.embedding.sampled_map import standardised, transient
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


@pytest.mark.parametrize("width", [1, 30])
def test_white_noise_is_no_function_of_the_point(attractor, width):
    for points in (henon(2000), attractor):
        noise = np.random.default_rng(0).normal(size=(len(points), width))
        verdict = check_injectivity(points, noise)
        assert (verdict.outcome, verdict.witness["kind"]) == ("fails", "not a function")
        assert "not a function of the point" in verdict.reason
        assert verdict.witness["distance"] < 0.2


def test_a_chaotic_reservoir_is_no_function_but_a_rough_synchronization_is():
    points = henon(4000, discard=50)
    chaotic = TanhReservoir.random(100, spectral_radius=3, input_scale=0.3, rng=0).drive(points[:, 0])
    assert "not a function" in check_injectivity(points, chaotic).reason
    assert "function" not in check_injectivity(points, chaotic, synchronized=True).reason
    # Its Hölder exponent is 0.006: close points have states nearly as far apart as any.
    slow = LinearReservoir.haar(50, spectral_radius=0.99, rng=0).drive(points[:, 0])
    assert "function" not in check_injectivity(points, slow).reason


@pytest.mark.parametrize("radius", [0.1, 0.5, 0.9])
def test_henon_through_x_holds(radius):
    points = henon(5000, discard=50)
    for reservoir in (
        LinearReservoir.random(20, spectral_radius=radius, rng=0),
        TanhReservoir.random(100, spectral_radius=radius, bias_scale=0.2, rng=0),
    ):
        assert check_injectivity(points, reservoir.drive(points[:, 0])).outcome == "holds"


@pytest.mark.parametrize("samples", [20_000, 100_000])
def test_a_near_miss_on_the_torus_holds_and_the_crossing_fails(samples):
    """The first four coordinates are equal only at (±π/2, y), and the fifth is then equal only at y = 1."""
    x, y = (np.arange(samples)[:, None] * np.sqrt([1, 2])).T
    points = np.c_[circle(x), circle(y)]
    for miss, expected in [(1e-3, "holds"), (0, "fails")]:
        fifth = np.sin(x) * (1 - np.cos(y - 1) + miss) + np.cos(2 * x + y)
        verdict = check_injectivity(points, np.c_[np.cos(x), np.sin(2 * x), circle(y), fifth])
        assert verdict.outcome == expected
    np.testing.assert_allclose(verdict.witness["points"][:, 2:], circle(np.ones(2)), atol=0.01)


def test_two_sheets_closer_than_the_samples_are_no_overlap():
    angle = np.arange(1500.0)
    for miss, expected in [(1e-4, "holds"), (0, "fails")]:
        images = np.c_[
            circle(2 * angle) * (1 + miss * np.cos(angle))[:, None], np.cos(4 * angle) + miss * np.sin(angle)
        ]
        assert check_injectivity(circle(angle), images).outcome == expected


def test_a_fold_in_the_few_directions_that_float64_resolves_is_undecided(attractor):
    states = LinearReservoir.random(7, spectral_radius=1e-4, rng=0).drive(attractor[:, 2])
    assert "float64" in check_injectivity(attractor, states).reason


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


def test_the_transient_ends_after_the_last_outlier():
    early, late = np.ones(100), np.ones(900)
    assert transient(early, late) == 20
    early[[60, 70]] = 1.6, 1.4
    assert transient(early, late) == 61


def test_each_coordinate_is_standardised_by_itself():
    samples = standardised(np.random.default_rng(0).normal([5, -3], [1, 100], (50, 2)))
    np.testing.assert_allclose([samples.mean(axis=0), samples.std(axis=0)], [[0, 0], [1, 1]], atol=1e-12)


def test_the_reason_says_what_was_found(attractor):
    x, z = (check_injectivity(attractor, RESERVOIRS["small"]().drive(attractor[:, k])) for k in (0, 2))
    assert x.reason.startswith("no two distinct points")
    assert "apart" in z.reason


def test_points_that_move_only_by_rounding_are_at_rest():
    jitter = np.tile([[1, 1e-16], [1, -1e-16], [1, 3e-16]], (100, 1))
    for points in (jitter, 1e-300 * jitter[:, 1]):
        assert "come to rest" in check_injectivity(points, np.ones(300)).reason


def test_very_many_states_are_mixed_down(attractor):
    for axis, expected in [(0, "holds"), (2, "fails")]:
        states = RESERVOIRS["haar"]().drive(attractor[:, axis]) @ np.random.default_rng(0).normal(
            size=(20, 450)
        )
        assert check_injectivity(attractor, states).outcome == expected


def through_many_units(values, seed=0):
    """An injective function of the values, which spans many directions."""
    rng = np.random.default_rng(seed)
    return np.tanh(
        standardised(values) @ rng.normal(size=(values.shape[1], 40)) / 3 + rng.normal(size=40) / 2
    )


@pytest.mark.parametrize("step", [1, 0.1])
def test_many_states_do_not_excuse_a_crossing(step):
    first, second = np.outer([step, step * 2**0.5], np.arange(6000))
    torus = np.c_[circle(first), circle(second)]
    eight = np.c_[np.cos(first), np.sin(2 * first), circle(second)]
    assert check_injectivity(torus, through_many_units(torus)).outcome == "holds"
    assert check_injectivity(torus, through_many_units(eight)).outcome != "holds"


@pytest.mark.parametrize("seed", range(3))
def test_two_points_of_a_fractal_glued_together_do_not_hold(seed):
    points = standardised(henon(6000, discard=100))
    start, end = points[np.argsort(points[:, 0])[[1000, 5000]]]
    along = (points - start) @ (end - start) / np.sum((end - start) ** 2)
    glued = np.c_[points - np.outer(along, end - start), along * (along - 1), along**2 * (along - 1)]
    assert check_injectivity(points, through_many_units(glued, seed)).outcome != "holds"


@pytest.mark.parametrize("period", [8, 10, 12])
def test_states_of_a_cycle_that_differ_by_rounding_are_equal(period):
    # A longer cycle is followed as a curve.
    angle, delays = np.arange(2000) * 2 * np.pi / period, LinearReservoir.takens(5)
    assert check_injectivity(circle(angle), delays.drive(np.cos(2 * angle))).outcome == "fails"
    assert check_injectivity(circle(angle), delays.drive(np.cos(angle))).outcome == "holds"


def test_a_symmetry_that_is_only_just_broken_is_no_fold():
    path = lorenz(10_000, step=0.02, discard=1000)
    reservoirs = (
        TanhReservoir.random(40, input_scale=0.05, bias_scale=0.3, spectral_radius=0.5, rng=k)
        for k in range(3)
    )
    outcomes = [check_injectivity(path, each.drive(path @ [3e-3, 0, 1])).outcome for each in reservoirs]
    assert "fails" not in outcomes


def test_henon_holds_through_many_mixed_delays():
    points = henon(10_000, discard=100)
    delays = LinearReservoir.takens(20).drive(points[:, 0])
    mixings = np.random.default_rng(0).normal(size=(4, 20, 20)) / 20
    outcomes = [check_injectivity(points, np.tanh(delays @ mixing)).outcome for mixing in mixings]
    assert outcomes.count("holds") >= 3
    assert "fails" not in outcomes
