import numpy as np
import pytest
from scipy.spatial.distance import pdist

import rctheory as rc
from rctheory.embedding import hunting
from rctheory.embedding.survey import Survey
from rctheory.embedding.whitened import Whitened, WhitenedSeries

LOOP = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 0])


def random_map(name, size, seed=0, **options):
    system = rc.systems.get(name)
    reservoir = rc.LinearReservoir.random(size, **{"spectral_radius": 0.4, "rng": seed} | options)
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=seed + 50), reservoir)


def on_rotation(observation, reservoir):
    return rc.Synchronization(rc.systems.get("rotation"), observation, reservoir)


def outcomes(f, **options):
    return [part.outcome for part in rc.check_embedding(f, rng=0, **options).parts]


def assert_true_double_point(f, verdict):
    x, y = np.array(verdict.witness["points"])
    assert (verdict.outcome, verdict.basis, verdict.witness["kind"]) == ("fails", "sampled", "double point")
    assert f.system.manifold.distance(x, y) > 1e-3
    assert np.linalg.norm(f([x]) - f([y])) < 1e-8


@pytest.mark.parametrize(
    "name", ["north-south", "translation-2", "mixed-periods", "loxodromic", "translation-3"]
)
def test_one_node_below_2q_has_a_true_rank_drop(name):
    f = random_map(name, 2 * rc.systems.get(name).dimension - 1)
    verdict = rc.check_immersion(f, rng=0)
    assert (verdict.outcome, verdict.witness["kind"]) == ("fails", "rank drop")
    assert np.linalg.svd(f.jacobian(verdict.witness["points"]), compute_uv=False).min() < 1e-8
    assert verdict.advice.endswith(f"N at least {f.reservoir.size + 1}")


@pytest.mark.parametrize("name", ["north-south", "skew", "product", "loxodromic"])
def test_at_2q_an_immersion_has_a_true_double_point(name):
    f = random_map(name, 2 * rc.systems.get(name).dimension)
    immersion, injectivity = rc.check_embedding(f, rng=0).parts
    assert (immersion.outcome, immersion.witness) == ("holds", None)
    assert_true_double_point(f, injectivity)
    assert injectivity.advice.endswith(f"N at least {f.reservoir.size + 1}")


@pytest.mark.parametrize("size", [5, 20])
def test_a_scalar_node_is_never_immersed(size):
    verdict = rc.check_immersion(random_map("scalar-node", size), rng=0)
    assert (verdict.outcome, verdict.advice) == ("fails", "")
    assert np.abs(np.sin(verdict.witness["points"])).max() < 1e-6


def test_a_jordan_node_is_embedded_although_condition_i_fails():
    assert outcomes(random_map("jordan-node", 6)) == ["holds", "holds"]


def test_margins_of_a_round_circle():
    """Whitened, it has radius √2, and the least ratio of chord to arc is 2/π of that."""
    verdict = rc.check_embedding(
        on_rotation(rc.TrigObservation([[1]], [7], [0]), rc.LinearReservoir.takens(2)), rng=0
    )
    assert verdict.part("immersion").margin == pytest.approx(2**0.5, rel=5e-3)
    # A search finds a value of the ratio, so it can only overestimate the least.
    assert 0.995 < verdict.margin / (2**1.5 / np.pi) < 1.05
    assert verdict.margin == verdict.part("injectivity").margin
    assert (verdict.outcome, verdict.basis, verdict.witness) == ("holds", "sampled", None)


@pytest.mark.parametrize("name", ["flip", "quarter-turn", "loxodromic"])
def test_margins_are_no_larger_than_a_much_finer_grid_finds(name):
    f = random_map(name, 2 * rc.systems.get(name).dimension + 1, seed=3)
    manifold = f.system.manifold
    g = Whitened.of(f).spread_over(manifold.grid(1000))
    survey, points = Survey.of(g, manifold.grid(300)), manifold.grid(4000)
    values, derivatives = g.jet(points)
    assert (
        0
        < hunting.lowest_singular_value(survey).value
        < 1.02 * np.linalg.svd(derivatives, compute_uv=False).min()
    )
    ratios = np.linalg.norm(values[::8, None] - values[1::2], axis=2) / manifold.distance(
        points[::8, None], points[1::2]
    )
    assert 0 < hunting.lowest_stretch(survey).value < 1.02 * ratios.min()


def test_a_loop_far_smaller_than_the_grid_is_found():
    """z + ½(1 + ε)z² on the unit circle has a loop of half-width √(2ε) about θ = π. Four delays draw it."""
    for epsilon, expected in [(2e-5, "fails"), (-2e-5, "holds")]:
        delays = np.exp(-1j * np.outer([1, 2], np.arange(4)))
        curve = np.array([1, (1 + epsilon) / 2])
        rows = np.linalg.solve(
            np.vstack([delays.real, delays.imag]), np.array([[*curve, 0, 0], [0, 0, *-curve]]).T
        )
        omega = rc.TrigObservation([[1], [2]], [1, 1], [0, 0])
        g = WhitenedSeries(rc.systems.get("rotation"), np.ones(2), (omega,), rows[None], 1.0)
        low = hunting.lowest_stretch(Survey.of(g, g.system.manifold.grid(128)))
        assert ("fails" if low.value < hunting.ZERO else "holds") == expected


@pytest.mark.parametrize("size", [3, 30])
def test_a_double_cover_fails_and_the_slightest_asymmetry_repairs_it(size):
    reservoir = rc.LinearReservoir.haar(size, spectral_radius=0.5, rng=0)
    f = on_rotation(rc.TrigObservation([[2]], [1], [0]), reservoir)
    assert_true_double_point(f, rc.check_embedding(f, rng=0).part("injectivity"))
    if size > 3:
        assert outcomes(on_rotation(rc.TrigObservation([[2], [1]], [1, 1e-7], [0, 0]), reservoir)) == [
            "holds",
            "holds",
        ]
        assert outcomes(on_rotation(rc.TrigObservation([[2], [1]], [1, 1e-12], [0, 0]), reservoir)) == [
            "holds",
            "undecided",
        ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(scale):
    for size in (2, 3):
        shift = rc.LinearReservoir.takens(size)
        expected = rc.check_embedding(on_rotation(LOOP, shift), rng=0)
        scaled_loop = rc.TrigObservation(LOOP.frequencies, LOOP.amplitudes * scale, LOOP.phases)
        for f in (
            on_rotation(LOOP, rc.LinearReservoir(shift.A, shift.C * scale)),
            on_rotation(scaled_loop, shift),
        ):
            verdict = rc.check_embedding(f, rng=0)
            assert (verdict.outcome, verdict.margin) == (
                expected.outcome,
                pytest.approx(expected.margin, abs=1e-6),
            )


def test_a_badly_conditioned_reservoir_still_embeds():
    assert outcomes(random_map("quarter-turn", 9, law="uniform-positive", spectral_radius=0.1)) == [
        "holds",
        "holds",
    ]


def test_directions_that_float64_loses_leave_it_undecided():
    twins = rc.LinearReservoir(np.diag([0.1, 0.4, np.nextafter(0.4, 1)]), np.ones(3))
    verdict = rc.check_embedding(on_rotation(LOOP, twins), rng=0)
    assert verdict.outcome == "undecided"
    assert "better conditioned" in verdict.advice
    assert outcomes(on_rotation(LOOP, rc.LinearReservoir(np.diag([0.1, 0.4, 0.4]), np.ones(3)))) == [
        "holds",
        "fails",
    ]


@pytest.mark.parametrize(("size", "C"), [(1, 1), (5, 0)])
def test_a_map_to_fewer_dimensions_than_the_manifold_fails(size, C):
    system = rc.systems.get("product")
    reservoir = rc.LinearReservoir(0.3 * np.eye(size), np.full(size, C))
    assert outcomes(rc.Synchronization(system, rc.systems.random_observation(system, rng=0), reservoir)) == [
        "fails",
        "fails",
    ]


def test_a_map_not_known_to_be_differentiable_is_undecided():
    verdict = rc.check_embedding(random_map("north-south", 3, spectral_radius=0.9))
    assert (verdict.outcome, verdict.margin, verdict.advice) == (
        "undecided",
        None,
        "use a spectral radius below 0.8",
    )


def test_the_same_seed_gives_the_same_verdict():
    f = random_map("north-south", 2)
    assert rc.check_embedding(f, rng=5, samples=100) == rc.check_embedding(f, rng=5, samples=100)
    assert rc.check_embedding(f, rng=5, samples=100) != rc.check_embedding(f, rng=6, samples=100)


def test_bad_arguments():
    with pytest.raises(ValueError, match="f must be a Synchronization"):
        rc.check_embedding(np.cos)
    for samples in (15, 10**6):
        with pytest.raises(ValueError, match="samples"):
            rc.check_embedding(random_map("rotation", 3), samples=samples)


def test_the_closest_pair_on_the_grid_comes_first():
    f = random_map("quarter-turn", 5)
    points = f.system.manifold.sample(300, rng=0)
    survey = Survey.of(Whitened.of(f), points)
    ratios = pdist(survey.values) / pdist(f.system.manifold.in_space(points))
    pair = [side[ratios.argmin()] for side in np.triu_indices(len(points), 1)]
    np.testing.assert_array_equal(survey.closest_pairs()[0][0], points[pair])


@pytest.mark.parametrize("check", [rc.check_embedding, rc.check_immersion])
def test_both_checks_take_their_samples_and_seed(check):
    f = random_map("quarter-turn", 5)
    assert check(f, samples=20, rng=1) == check(f, samples=20, rng=1) != check(f, samples=20, rng=2)
    with pytest.raises(ValueError, match="samples must be at least 16"):
        check(f, samples=15)


def test_a_defect_in_enough_directions_fails_though_another_is_unresolved():
    reservoir = rc.LinearReservoir(np.diag([0.5, -0.3, 0.1, np.nextafter(0.1, 1)]), np.ones(4))
    f = on_rotation(rc.TrigObservation([[2]], [1], [0]), reservoir)
    assert_true_double_point(f, rc.check_embedding(f, rng=0).part("injectivity"))


def test_the_reason_names_the_witness():
    f = on_rotation(LOOP, rc.LinearReservoir.takens(2))
    verdict = rc.check_embedding(f, rng=0).part("injectivity")
    assert all(f"({angle:.6g})" in verdict.reason for [angle] in verdict.witness["points"])


def test_a_faint_state_is_a_direction_like_any_other():
    reservoir = rc.LinearReservoir(np.diag([0.4, -0.3, 0.1]), [1, 1e-20, 1e-40])
    assert Whitened.of(on_rotation(LOOP, reservoir)).coefficients.shape[2] == 3


def test_whitened_filters_are_orthonormal():
    g = Whitened.of(random_map("north-south", 4))
    filters = g.coefficients[0] / g.rate ** np.arange(g.coefficients.shape[1])[:, None]
    gram = filters.T @ filters
    np.testing.assert_allclose(gram / gram[0, 0], np.eye(4), atol=1e-9)
    assert g.strengths[0] == 1


def test_shortening_drops_only_the_faint_end():
    g = Whitened.of(on_rotation(LOOP, rc.LinearReservoir([[0.5]], [1])))
    assert 19 <= g.shortened(1e-6).coefficients.shape[1] <= 23 < g.coefficients.shape[1]


@pytest.mark.parametrize("step", [1e-3, 1e-4, 1e-6, 1e-9, 1e-15])
def test_what_float64_cannot_resolve_is_no_failure(step):
    """Five delays of cos x + cos y are an invertible image of the flat torus, at any step."""
    flat = rc.TrigObservation(np.eye(2), [1, 1], [0, 0])
    f = rc.Synchronization(rc.systems.get("translation-2", alpha=step), flat, rc.LinearReservoir.takens(5))
    assert "fails" not in outcomes(f)


def test_a_witness_that_f_does_not_confirm_is_no_failure(monkeypatch):
    monkeypatch.setattr(
        hunting, "_hunt", lambda problem, g, candidates, *more: hunting.Low(0.0, candidates[0])
    )
    assert outcomes(on_rotation(LOOP, rc.LinearReservoir.takens(4))) == ["undecided", "undecided"]


def test_several_inputs():
    """With no memory the state is the pair of inputs: a circle, or a figure of eight."""
    reservoir = rc.LinearReservoir(np.zeros((2, 2)), np.eye(2), bias=1)
    circle = rc.FormulaObservation(lambda x: (np.cos(x), 1e-9 * np.sin(x)))
    assert outcomes(on_rotation(circle, reservoir)) == ["holds", "holds"]
    f = on_rotation(rc.FormulaObservation(lambda x: (np.cos(x), np.sin(2 * x))), reservoir)
    verdict = rc.check_embedding(f, rng=0).part("injectivity")
    assert_true_double_point(f, verdict)
    np.testing.assert_allclose(np.abs(verdict.witness["points"]), np.pi / 2)


def test_a_contracting_tanh_reservoir():
    reservoir = rc.TanhReservoir.random(20, spectral_radius=0.3, bias_scale=0.3, rng=0)
    assert outcomes(on_rotation(LOOP, reservoir)) == ["holds", "holds"]
    f = on_rotation(rc.TrigObservation([[2]], [1], [0]), reservoir)
    immersion, injectivity = rc.check_embedding(f, rng=0).parts
    assert immersion.outcome == "holds"
    assert_true_double_point(f, injectivity)
    assert outcomes(on_rotation(LOOP, rc.TanhReservoir([[0.5]], [1.0]))) == ["fails", "fails"]
    assert outcomes(on_rotation(LOOP, rc.TanhReservoir([[2.0]], [1.0]))) == ["undecided", "undecided"]


def test_a_system_in_a_box_is_sent_to_check_synchronization():
    x = rc.FormulaObservation(lambda x, y: x)
    with pytest.raises(ValueError, match="check_synchronization"):
        rc.check_embedding(rc.Synchronization(rc.systems.get("henon"), x, rc.LinearReservoir.takens(3)))


def test_the_gate_does_not_trust_float_eigenvalues():
    """The exact companion matrix of (z − 3/4)²⁰. LAPACK puts its spectral radius above 1."""
    A = np.eye(20, k=-1)
    A[0] = -np.poly([0.75] * 20)[1:]
    verdict = rc.check_immersion(on_rotation(LOOP, rc.LinearReservoir(A, np.eye(20)[0])), samples=32, rng=0)
    assert verdict.margin is not None


@pytest.mark.parametrize("gain", [15, 40])
def test_saturated_units_are_no_defect(gain):
    # Each state is an increasing function of one of two delays, which embed the circle.
    reservoir = rc.TanhReservoir(np.array([[0, 0], [0.5, 0]]), np.array([1.0, 0]))
    f = rc.Synchronization(rc.systems.get("rotation"), rc.TrigObservation([[1]], [gain], [0]), reservoir)
    verdict = rc.check_embedding(f, rng=0)
    assert verdict.outcome == "undecided"
    assert "tanh is flat" in verdict.parts[0].reason
