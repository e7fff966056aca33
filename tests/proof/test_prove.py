"""Proofs of embeddings and of their failure, against closed forms and dense samples."""

import decimal
import json
import time

import numpy as np
import pytest

import rctheory as rc
from rctheory.proof import defects, prove_embedding, recheck
from rctheory.proof.atlas import Boxes, enclosure
from rctheory.proof.budget import Budget
from rctheory.proof.cover import Cover
from rctheory.proof.series import EnclosedSeries, SeriesMethod

pytestmark = pytest.mark.filterwarnings("error")

ROTATION = rc.systems.get("rotation")
WAVE = rc.TrigObservation([[1]], [1.0], [0.0])
LOOP = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 0])
UNLIMITED = Budget(None, None, 1)


def draw(name, size, seed=0, radius=0.4):
    system, rng = rc.systems.get(name), np.random.default_rng(seed)
    reservoir = rc.LinearReservoir.random(size, spectral_radius=radius, rng=rng)
    return rc.Synchronization(system, rc.systems.random_observation(system, rng=rng), reservoir)


def states(proof):
    return [f"{part.outcome} {part.basis}" for part in proof.parts]


def sampled_margins(f, count=500):
    points = f.system.manifold.grid(count)
    values, (first, second) = f(points), np.triu_indices(len(points), 1)
    distances = f.system.manifold.distance(points[first], points[second])
    stretch = np.linalg.norm(values[first] - values[second], axis=1) / distances
    return np.linalg.svd(f.jacobian(points), compute_uv=False).min(), stretch.min()


def planted(f, constraint, offset=0.0):
    """f with an observation of degree 3 for which the linear ``constraint`` is about ``offset``."""
    frequencies = rc.TrigObservation.random(f.system.dimension, degree=3, rng=0).frequencies

    def with_coefficients(c):
        z = c[0::2] + 1j * c[1::2]
        return rc.Synchronization(
            f.system, rc.TrigObservation(frequencies, abs(z), np.angle(z)), f.reservoir, 1e-15
        )

    matrix = np.array([constraint(with_coefficients(c)) for c in np.eye(2 * len(frequencies))]).T
    start = np.random.default_rng(1).standard_normal(matrix.shape[1])
    return with_coefficients(start - (1 - offset) * np.linalg.lstsq(matrix, matrix @ start)[0])


def test_an_ellipse_has_margins_just_below_its_closed_forms():
    proof = prove_embedding(rc.Synchronization(ROTATION, WAVE, rc.LinearReservoir.takens(2)))
    minor_axis = np.sqrt(1 - np.cos(1))
    assert minor_axis / 20 < proof.part("immersion").margin <= minor_axis
    assert minor_axis / 30 < proof.part("injectivity").margin == proof.margin <= 2 * minor_axis / np.pi
    assert json.loads(json.dumps(proof.to_dict()))["basis"] == "proved"


@pytest.mark.parametrize(
    ("name", "size", "radius"),
    [
        ("north-south", 3, 0.4),
        ("flip", 4, 0.7),
        ("locked-7", 3, 0.4),
        ("rotation", 3, 0.97),
        ("rotation", 60, 0.4),
        ("quarter-turn", 6, 0.4),
        ("skew", 7, 0.4),
        ("loxodromic", 6, 0.4),
    ],
)
def test_embeddings_are_proved_with_bounds_that_samples_do_not_contradict(name, size, radius):
    f = draw(name, size, radius=radius)
    proof = prove_embedding(f)
    assert states(proof) == ["holds proved"] * 2
    for part, sampled in zip(proof.parts, sampled_margins(f), strict=True):
        assert sampled / 1000 < part.margin <= sampled
    assert recheck(proof.certificate) == proof


@pytest.mark.parametrize(("name", "size"), [("north-south", 2), ("translation-2", 4), ("loxodromic", 4)])
def test_the_bound_for_each_pair_of_cells_is_below_the_stretch_of_its_points(name, size):
    f, rng = draw(name, size), np.random.default_rng(0)
    cover, manifold, q = (
        Cover(EnclosedSeries.chosen(f, UNLIMITED), UNLIMITED),
        f.system.manifold,
        f.system.dimension,
    )
    for _ in range(5):
        leaves = np.flatnonzero(cover.tree.masks == 0)
        cover.split(leaves, np.full(len(leaves), 2**q - 1))
    leaves = np.flatnonzero(cover.tree.masks == 0)
    cover.split(leaves[::2], rng.integers(1, 2**q, len(leaves[::2])))
    leaves = np.flatnonzero(cover.tree.masks == 0)
    chosen = rng.choice(leaves, 60)
    middles = enclosure(cover.tree.boxes).mid
    neighbours = [leaves[manifold.distance(middles[leaves], middles[cell]).argsort()[:20]] for cell in chosen]
    pairs = np.stack([chosen.repeat(20), np.ravel(neighbours)], axis=1)
    found = cover.bound(pairs, np.inf, crossing=True)[1]
    found = found[found.bounds > 0]
    assert found.apart.sum() > 50 < (~found.apart).sum()

    boxes = cover.tree.boxes[found.cells.repeat(24, axis=0).ravel()]
    places = boxes.centres + boxes.halves * rng.uniform(-2, 2, boxes.centres.shape).clip(-1, 1)
    points = enclosure(Boxes(boxes.poles, places, 0 * places)).mid
    values = rc.Synchronization(f.system, f.observation, f.reservoir, 1e-9)(points)
    distances = manifold.distance(points[0::2], points[1::2])
    bounds = found.bounds.repeat(24) * 2.0**cover.source.exponent
    shares = bounds * distances / (np.linalg.norm(values[0::2] - values[1::2], axis=1) + 1e-8)
    assert 0.4 < shares.max() <= 1


@pytest.mark.parametrize("name", ["flip", "skew", "loxodromic"])
def test_the_walk_reaches_every_pair_of_points(name):
    """No bound meets an infinite target, so the pairs left open must cover M × M."""
    f, rng = draw(name, 3), np.random.default_rng(0)
    cover, q = Cover(EnclosedSeries.chosen(f, UNLIMITED), UNLIMITED), f.system.dimension
    for _ in range(7):
        leaves = np.flatnonzero(cover.tree.masks == 0)
        leaves = leaves[rng.random(len(leaves)) < 0.8]
        cover.split(leaves, rng.integers(1, 2**q, len(leaves)))
    first, second = cover.bound(cover.root_pairs(crossing=True), np.inf, crossing=True)[1].cells.T
    points, boxes = f.system.manifold.sample(60, rng=rng)[:, None], cover.tree.boxes
    if name == "loxodromic":
        places = points[..., :2] / (1 + points[..., 2:] * boxes.poles[:, None])
    else:
        places = points / (2 * np.pi) % 1
    inside = (abs(places - boxes.centres) <= boxes.halves).all(axis=2).astype(float)
    shared = inside[:, first] @ inside[:, second].T
    assert (shared + shared.T > 0).all()


def test_a_transversal_double_point_is_enclosed():
    f = rc.Synchronization(ROTATION, LOOP, rc.LinearReservoir([[0.4, 0], [1, -0.3]], [1, 0]))
    proof = prove_embedding(f)
    assert states(proof) == ["holds proved", "fails proved"]
    first, second = f(proof.witness["points"])
    assert np.linalg.norm(first - second) < 1e-9
    assert ROTATION.manifold.distance(*np.array(proof.witness["points"])) > 1
    assert proof.witness["radius"] < 1e-3
    assert recheck(proof.certificate) == proof


@pytest.mark.parametrize(
    ("name", "size"), [("flip", 1), ("translation-2", 3), ("loxodromic", 3), ("skew", 1)]
)
def test_a_rank_drop_is_enclosed(name, size):
    f = draw(name, size)
    proof = prove_embedding(f)
    assert states(proof) == ["fails proved"] * 2
    jacobian = f.jacobian(proof.part("immersion").witness["points"])[0]
    assert abs(np.linalg.eigvalsh(jacobian.T @ jacobian)[0]) < 1e-13
    assert recheck(proof.certificate) == proof


@pytest.mark.parametrize("size", [1, 2])
def test_boxes_beside_a_defect_do_not_prove_one(size):
    f = rc.Synchronization(ROTATION, LOOP, rc.LinearReservoir.takens(size))
    defect = next(x for x in prove_embedding(f).certificate.claims.values() if isinstance(x, defects.Defect))
    boxes = defect.boxes
    for shift, expected in [(0.3, True), (1.01, False), (-1.01, False)]:
        moved = Boxes(boxes.poles, boxes.centres + shift * boxes.halves, boxes.halves)
        assert (
            defects.encloses(EnclosedSeries.chosen(f, UNLIMITED), moved, defect.direction, UNLIMITED)
            == expected
        )


@pytest.mark.parametrize("turns", [0, 1])
def test_a_point_is_not_a_double_point_with_itself(turns):
    f = rc.Synchronization(ROTATION, WAVE, rc.LinearReservoir.takens(1))
    twice = Boxes(np.zeros(2), np.array([[0.25], [0.25 + turns]]), np.full((2, 1), 1e-5))
    assert not defects.encloses(EnclosedSeries.chosen(f, UNLIMITED), twice, None, UNLIMITED)


def test_a_double_point_of_a_projection_is_not_one_of_f():
    f = rc.Synchronization(ROTATION, WAVE, rc.LinearReservoir.takens(2))
    series = EnclosedSeries(f, SeriesMethod(), UNLIMITED, np.array([[1.0, 0]]))
    mirrored = Boxes(np.zeros(2), np.array([[0.25], [0.75]]), np.full((2, 1), 1e-5))
    assert not defects.encloses(series, mirrored, None, UNLIMITED)


@pytest.mark.parametrize(
    ("name", "size", "points"),
    [
        ("north-south", 3, [[1.0], [-2.0]]),
        ("locked-3", 4, [[0.0], [np.pi]]),
        ("quarter-turn", 6, [[0.3, 1.0], [-2.0, 0.0]]),
    ],
)
def test_a_planted_double_point_is_found_and_a_tiny_perturbation_of_it_embeds(name, size, points):
    def gap(g):
        return np.subtract(*g(points))

    proof = prove_embedding(planted(draw(name, size), gap))
    assert states(proof) == ["holds proved", "fails sampled"]
    assert np.sort(np.cos(proof.witness["points"]), axis=0) == pytest.approx(np.sort(np.cos(points), axis=0))
    nearby = planted(draw(name, size), gap, offset=1e-6)
    assert 0 < prove_embedding(nearby).margin < np.linalg.norm(gap(nearby))


@pytest.mark.parametrize("poles", [(0.9, 0.9), (0.9, -0.9), (0.1, -0.1), (0.3, -0.9)])
def test_a_double_point_on_the_sphere_is_found_in_any_pair_of_charts(poles):
    f, rng = draw("loxodromic", 5), np.random.default_rng(2)
    points = [
        [np.sqrt(1 - z * z) * np.cos(a), np.sqrt(1 - z * z) * np.sin(a), z]
        for z, a in zip(poles, (1, 3), strict=True)
    ]
    exponents = f.observation.exponents

    def with_coefficients(c):
        return rc.Synchronization(f.system, rc.PolynomialObservation(exponents, c), f.reservoir, 1e-15)

    matrix = np.array([np.subtract(*with_coefficients(c)(points)) for c in np.eye(len(exponents))]).T
    start = rng.standard_normal(len(exponents))
    proof = prove_embedding(with_coefficients(start - np.linalg.lstsq(matrix, matrix @ start)[0]))
    assert states(proof) == ["holds proved", "fails sampled"]
    assert sorted(point[2] for point in proof.witness["points"]) == pytest.approx(sorted(poles))


@pytest.mark.parametrize("size", [2, 3])
def test_a_loop_between_the_points_of_a_fine_grid_is_found(size):
    points = [[1.0], [1.0003]]
    proof = prove_embedding(
        planted(draw("locked-3", size), lambda g: np.subtract(*g(points))), memory_limit=2e7
    )
    assert proof.outcome == "fails"


def test_a_curve_that_nearly_has_a_cusp_is_not_taken_for_a_loop():
    nearly = planted(draw("locked-3", 4), lambda g: g.jacobian([[2.0]])[0, :, 0], offset=1e-7)
    assert states(prove_embedding(nearly)) == ["holds proved"] * 2


def test_a_defect_of_the_first_delays_alone_is_not_called_a_failure():
    """Any twelve consecutive delays miss the bump somewhere, but all eighty never do."""
    bump = rc.FormulaObservation(lambda x: np.exp(200 * (np.cos(x) - 1)))
    f = rc.Synchronization(rc.systems.get("rotation", alpha=0.1), bump, rc.LinearReservoir.takens(80))
    assert min(sampled_margins(f, 200)) > 0.1
    assert "fails" not in [part.outcome for part in prove_embedding(f).parts]


def test_a_defect_of_a_large_reservoir_is_still_reported():
    f = rc.Synchronization(ROTATION, rc.TrigObservation([[2]], [1], [0]), rc.LinearReservoir.takens(20))
    assert states(prove_embedding(f)) == ["holds proved", "fails sampled"]


def test_the_callers_decimal_context_does_not_round_a_bound_up():
    f = rc.Synchronization(ROTATION, WAVE, rc.LinearReservoir.takens(2))
    proof = prove_embedding(f)
    with decimal.localcontext(prec=1):
        assert prove_embedding(f) == recheck(proof.certificate) == proof


@pytest.mark.parametrize(("cell", "mask"), [(0, 1), (1, 0)])
def test_a_cover_refuses_a_split_that_would_break_its_tree(cell, mask):
    cover = Cover(EnclosedSeries.chosen(draw("rotation", 3), UNLIMITED), UNLIMITED)
    cover.split(np.array([0]), np.array([1]))
    with pytest.raises(ValueError, match="only a leaf"):
        cover.split(np.array([cell]), np.array([mask]))


def test_a_planted_rank_drop_is_found():
    proof = prove_embedding(planted(draw("locked-3", 4), lambda g: g.jacobian([[2.0]])[0, :, 0]))
    assert states(proof)[0] == "fails sampled"
    assert proof.part("injectivity").outcome != "holds"
    assert proof.witness["points"] == [[pytest.approx(2.0)]]


def test_loops_that_a_grid_of_ten_thousand_points_cannot_see():
    ripple = rc.TrigObservation([[1], [10_000]], [1, 1e-3], [0, 0])
    f = rc.Synchronization(ROTATION, ripple, rc.LinearReservoir.takens(2))
    grid = np.arange(10_000)[:, None] * 2 * np.pi / 10_000
    ellipse = rc.Synchronization(ROTATION, WAVE, f.reservoir)
    assert np.ptp(f(grid) - ellipse(grid), axis=0).max() < 1e-10
    assert states(prove_embedding(f))[1] == "fails proved"


@pytest.mark.parametrize(
    ("f", "part"),
    [
        (draw("scalar-node", 6), "immersion"),
        (
            rc.Synchronization(ROTATION, rc.TrigObservation([[2]], [1], [0]), rc.LinearReservoir.takens(3)),
            "injectivity",
        ),
        (rc.Synchronization(ROTATION, WAVE, rc.LinearReservoir(np.eye(3) / 2, [1, 2, 3])), "immersion"),
        (rc.Synchronization(ROTATION, WAVE, rc.LinearReservoir(np.eye(3) / 2, [0, 0, 0])), "immersion"),
        (
            rc.Synchronization(ROTATION, rc.TrigObservation([[0]], [1], [0]), rc.LinearReservoir.takens(3)),
            "immersion",
        ),
    ],
    ids=["scalar node", "half turn", "unreachable", "no input", "constant"],
)
def test_failures_that_are_not_stable_have_sampled_witnesses(f, part):
    verdict = prove_embedding(f).part(part)
    assert (verdict.outcome, verdict.basis) == ("fails", "sampled")
    assert verdict.witness["points"]


def test_a_direction_too_weak_for_float64_is_not_called_a_failure():
    reservoir = rc.LinearReservoir(np.diag([0.5, 0.5 + 2.0**-53]), [1, 1])
    proof = prove_embedding(rc.Synchronization(ROTATION, WAVE, reservoir))
    assert proof.outcome == "undecided"
    assert "conditioned" in proof.advice


@pytest.mark.parametrize(
    ("input_scale", "omega_scale"), [(1e300, 1), (1e-300, 1), (1e-150, 1e250), (1, 1e-280)]
)
def test_margins_follow_the_units(input_scale, omega_scale):
    reservoir = rc.LinearReservoir(np.eye(2, k=-1), [input_scale, 0])
    proof = prove_embedding(
        rc.Synchronization(ROTATION, rc.TrigObservation([[1]], [omega_scale], [0]), reservoir)
    )
    assert 0.02 < proof.margin / input_scale / omega_scale < 0.44
    assert recheck(proof.certificate) == proof


def test_a_users_map_and_observation():
    arnold = rc.systems.from_formula(lambda x: x + 0.1 + 0.3 * np.sin(x), max_period=1)
    omega = rc.FormulaObservation(lambda x: np.exp(np.sin(x)) + np.tanh(np.cos(2 * x + 1)))
    f = rc.Synchronization(arnold, omega, rc.LinearReservoir.random(4, spectral_radius=0.4, rng=0))
    proof = prove_embedding(f)
    assert states(proof) == ["holds proved"] * 2
    assert proof.margin <= sampled_margins(f, 200)[1]


def test_a_series_that_may_not_be_differentiable_is_undecided():
    proof = prove_embedding(draw("north-south", 3, radius=0.9))
    assert (proof.outcome, proof.certificate) == ("undecided", None)
    assert "below 0.8" in proof.advice


def test_the_memory_limit_leaves_the_worst_region():
    proof = prove_embedding(draw("product", 5), memory_limit=1e6)
    assert (proof.outcome, proof.margin) == ("undecided", None)
    assert "memory" in proof.advice
    assert proof.witness["kind"] == "undecided region"


def test_the_time_limit_is_never_taken_for_success(monkeypatch):
    f = draw("north-south", 3)
    for ticks in (1, 30, 100):
        monkeypatch.setattr(time, "monotonic", iter(range(10**6)).__next__)
        proof = prove_embedding(f, time_limit=ticks, jobs=1)
        assert proof.outcome == "undecided"
        assert "time limit" in proof.advice


def test_threads_and_progress_do_not_change_the_proof():
    f = draw("translation-2", 6)
    one, two = prove_embedding(f, jobs=1), prove_embedding(f, jobs=2, progress=True)
    assert one.certificate.to_dict() == two.certificate.to_dict()


@pytest.mark.parametrize("name", ["time_limit", "memory_limit", "jobs"])
def test_invalid_limits_are_refused(name):
    with pytest.raises(ValueError, match=name):
        prove_embedding(draw("rotation", 3), **{name: 0})
