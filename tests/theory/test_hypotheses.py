from dataclasses import replace

import numpy as np
import pytest

import rctheory as rc
from rctheory.numerics.radius import RadiusBounds

NAMES = [
    "finite-orbits",
    "dimension",
    "stability",
    "smoothness",
    "distinct-multipliers",
    "multiplier-bound",
    "resolvent-rank",
    "reachability",
    "size",
]


def check(name, size=7, radius=0.4, reservoir=None, **options):
    reservoir = reservoir or rc.LinearReservoir.random(size, spectral_radius=radius, rng=0)
    return rc.check_hypotheses(rc.systems.get(name), reservoir, **options)


def failed(verdict):
    assert all(part.basis == "proved" for part in verdict.parts if part.outcome == "fails")
    return {part.name: part.advice for part in verdict.parts if part.outcome != "holds"}


def test_every_hypothesis_with_its_margin():
    verdict = check("mixed-periods")
    assert [(part.name, part.outcome, part.basis, part.advice) for part in verdict.parts] == [
        (n, "holds", "proved", "") for n in NAMES
    ]
    reservoir = rc.LinearReservoir.random(7, spectral_radius=0.4, rng=0)
    ranks = [
        rc.resolvent_rank(reservoir.A, reservoir.C, o.multipliers, period=o.period)
        for o in rc.systems.get("mixed-periods").orbits
    ]
    margins = [
        3,
        0.6,
        0.75**2 - 0.4,
        0.8**3 - 0.75**3,
        0.75**1.5 - 0.4,
        min(1 / rank.condition for rank in ranks),
    ]
    margins += [rc.krylov_rank(reservoir.A, reservoir.C).distance, 0]
    assert [part.margin for part in verdict.parts[1:]] == pytest.approx(margins, rel=1e-5)
    assert [part.reason for part in verdict.parts] == [
        "10 periodic orbits",
        "N = 7 and 2q = 4",
        "ρ(A) = 0.4",
        "ρ(A)·Λ² = 0.711 with Λ = 1.333",
        "no orbit has a repeated multiplier",
        "λ_max·ρ(A)^n_min = 0.379 with λ_max = 2.37 and n_min = 2",
        "rank 2 at every orbit",
        "Krylov rank 7 of 7",
        "N = 7, 2q = 4 and ℓ = 6",
    ]


@pytest.mark.parametrize(
    ("name", "size", "radius", "expected"),
    [
        ("mixed-periods", 6, 0.4, {"size": "N must exceed 6"}),
        ("product", 4, 0.4, {"size": "N must exceed 4"}),
        ("product", 3, 0.4, {"dimension": "N must be at least 4", "size": "N must exceed 4"}),
        ("north-south", 3, 0.6399, {}),
        ("north-south", 3, 0.6401, {"smoothness": "use a spectral radius below 0.64"}),
        ("locked-3", 4, 0.79, {"smoothness": "use a spectral radius below 0.64"}),
        (
            "locked-3",
            4,
            0.81,
            {
                "smoothness": "use a spectral radius below 0.64",
                "multiplier-bound": "use a spectral radius below 0.8",
            },
        ),
        ("quarter-turn", 5, 0.79, {}),
        ("skew", 5, 0.999, {}),
        ("rotation", 3, 1.001, dict.fromkeys(["stability", "smoothness"], "use a spectral radius below 1")),
    ],
)
def test_a_failed_hypothesis_says_what_to_change(name, size, radius, expected):
    assert failed(check(name, size, radius)) == expected


def test_theorem_3_1_needs_only_2q_nodes():
    verdict = check("mixed-periods", 4, theorem="3.1")
    assert (verdict.outcome, [part.name for part in verdict.parts]) == ("holds", NAMES[:-1])
    assert "Theorem 3.1" in str(verdict)


@pytest.mark.parametrize("name", ["scalar-node", "jordan-node"])
def test_repeated_multipliers(name):
    verdict = check(name)
    assert set(failed(verdict)) == {"distinct-multipliers", "resolvent-rank"}
    assert failed(verdict)["resolvent-rank"] == ""
    for part in map(verdict.part, failed(verdict)):
        assert (part.witness, part.margin) == ({"point": [0, 0], "period": 1, "multipliers": [1.25, 1.25]}, 0)


def test_infinitely_many_orbits():
    verdict = check("cat", radius=0.1)
    assert list(failed(verdict)) == ["finite-orbits"]
    assert (verdict.part("size").basis, verdict.part("stability").basis) == ("sampled", "proved")
    assert check("cat", size=4, radius=0.1).part("size").basis == "proved"


def test_a_reachable_pair_can_fail_condition_i():
    swap = rc.LinearReservoir([[0, 0.4], [0.4, 0]], [1, 0])
    verdict = check("quarter-turn", reservoir=swap)
    assert verdict.part("reachability").outcome == "holds"
    assert verdict.part("resolvent-rank").witness["period"] == 2
    assert "regular law" in failed(verdict)["resolvent-rank"]


def test_a_resolvent_that_does_not_exist_and_one_that_is_not_known_to():
    system = rc.systems.get("north-south", mu=0.5)
    singular, doubtful = (
        rc.check_hypotheses(system, rc.LinearReservoir([[a]], [1])).part("resolvent-rank") for a in (0.5, 0.6)
    )
    assert (singular.outcome, singular.basis, doubtful.outcome, doubtful.basis) == (
        "fails",
        "sampled",
        "holds",
        "sampled",
    )
    assert "no inverse" in singular.reason
    assert singular.witness["multipliers"] == [2]


def test_between_the_bounds_on_the_growth_rate_smoothness_is_undecided():
    system = rc.systems.get("north-south")
    loose = replace(system, growth=replace(system.growth, norms=(2.0,), majorant=None))
    parts = [
        rc.check_hypotheses(loose, rc.LinearReservoir([[a]], [1])).part("smoothness")
        for a in (0.24, 0.26, 0.63, 0.65)
    ]
    assert [part.outcome for part in parts] == ["holds", "undecided", "undecided", "fails"]
    assert "Λ ≤ 2" in parts[1].reason


def test_the_uncertainty_of_a_multiplier_counts_both_ways():
    system = rc.systems.get("north-south")
    blurred = replace(system, orbits=(replace(system.orbits[0], multiplier_error=0.05),))
    parts = [
        rc.check_hypotheses(blurred, rc.LinearReservoir([[a]], [1])).part("multiplier-bound")
        for a in (0.76, 0.78, 0.82, 0.84)
    ]
    assert [part.outcome for part in parts] == ["holds", "undecided", "undecided", "fails"]


def test_unreachable_and_fragile_pairs():
    A, Q = np.diag([0.5, 0.5, 0.2]), np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    exact, rounded = (
        rc.check_reservoir(rc.LinearReservoir(M, np.ones(3))).part("reachability") for M in (A, Q @ A @ Q.T)
    )
    assert (exact.outcome, exact.witness) == ("fails", {"rank": 2, "fragile": False})
    assert (rounded.outcome, rounded.witness) == ("holds", {"rank": 3, "fragile": True})
    assert rounded.reason == "Krylov rank 3 of 3, but fragile"
    assert "regular law" in exact.advice
    assert "within rounding" in rounded.advice


def test_fragile_resolvent_vectors_are_flagged():
    nearly_scalar = rc.LinearReservoir(np.diag([0.4, np.nextafter(0.4, 1)]), [1, 1])
    assert check("product", reservoir=nearly_scalar).part("resolvent-rank").reason.endswith("but fragile")


@pytest.mark.parametrize(
    ("radius", "outcome"), [(0.9, "holds"), (1 - 1e-9, "undecided"), (1 + 1e-9, "undecided"), (1.1, "fails")]
)
def test_a_radius_that_is_not_proved_is_only_sampled(monkeypatch, radius, outcome):
    monkeypatch.setattr(rc.LinearReservoir, "radius_bounds", lambda *_: RadiusBounds())
    part = rc.check_reservoir(rc.LinearReservoir([[radius]], [1])).part("stability")
    assert (part.outcome, part.basis) == (outcome, "sampled")


def test_bad_arguments():
    with pytest.raises(ValueError, match="theorem must be"):
        check("cat", theorem="5")
    with pytest.raises(ValueError, match="system must be a System"):
        rc.check_hypotheses("cat", rc.LinearReservoir.takens(2))
    for function in (rc.check_reservoir, lambda A: rc.check_hypotheses(rc.systems.get("cat"), A)):
        with pytest.raises(ValueError, match="reservoir must be a LinearReservoir"):
            function(np.eye(2))


@pytest.mark.parametrize("scale", [1e300, 1e-300, 1e-320])
def test_margins_are_floats_at_the_ends_of_the_range(scale):
    drawn = rc.LinearReservoir.random(7, spectral_radius=0.4, rng=0)
    verdict = rc.check_hypotheses(rc.systems.get("product"), rc.LinearReservoir(scale * drawn.A, drawn.C))
    assert verdict.outcome == ("fails" if scale > 1 else "holds")
    assert all(isinstance(part.margin, int | float | None) for part in verdict.parts)


def test_a_rank_is_given_where_its_margin_is_past_the_limit_for_multiprecision(monkeypatch):
    monkeypatch.setattr("rctheory.theory.conditioning.MAX_MULTIPRECISION_SIZE", 4)
    reservoir = rc.LinearReservoir.random(7, spectral_radius=1e-9, rng=0)
    part = rc.check_hypotheses(rc.systems.get("product"), reservoir).part("resolvent-rank")
    assert (part.outcome, part.basis, part.margin) == ("holds", "proved", None)


def test_multipliers_that_may_repeat_leave_the_rank_undecided():
    system = rc.systems.get("product")
    doubtful = replace(system, orbits=tuple(replace(orbit, distinct=None) for orbit in system.orbits))
    verdict = rc.check_hypotheses(doubtful, rc.LinearReservoir.random(5, spectral_radius=0.4, rng=0))
    part = verdict.part("resolvent-rank")
    assert (verdict.outcome, part.outcome, part.witness["period"]) == ("undecided", "undecided", 1)


def test_smoothness_uses_the_stretch_of_one_step_of_a_longer_orbit():
    limit = rc.systems.get("locked-3").growth.rate ** -2
    inside, outside = (check("locked-3", radius=share * limit).part("smoothness") for share in (0.98, 1.02))
    assert (inside.outcome, outside.outcome) == ("holds", "fails")
    assert "Λ = " in inside.reason


def test_repeated_multipliers_fail_by_themselves():
    assert check("scalar-node").part("distinct-multipliers").outcome == "fails"


def test_the_least_dimension_needs_no_advice():
    part = check("quarter-turn", size=4).part("dimension")
    assert (part.outcome, part.margin, part.advice) == ("holds", 0, "")


def test_multipliers_below_one_are_taken_as_they_are():
    system = rc.systems.get("north-south")
    contracting = replace(system, orbits=tuple(o for o in system.orbits if abs(o.multipliers[0]) < 1))
    part = rc.check_hypotheses(contracting, rc.LinearReservoir([[1.2]], [1])).part("multiplier-bound")
    assert part.outcome == "holds"
    assert "λ_max = 0.8 " in part.reason


def test_distinct_multipliers_that_round_to_one_float():
    system = rc.systems.get("product", mu=0.95, nu=np.nextafter(0.95, 1))
    part = rc.check_hypotheses(system, rc.LinearReservoir.random(6, spectral_radius=0.1, rng=0)).part(
        "resolvent-rank"
    )
    assert (part.outcome, part.basis) == ("holds", "proved")


def test_a_repeated_multiplier_that_rounds_to_two_floats():
    system = rc.systems.get("scalar-node")
    orbits = tuple(replace(o, multipliers=o.multipliers * [1, 1 + 1e-15]) for o in system.orbits)
    verdict = rc.check_hypotheses(replace(system, orbits=orbits), rc.LinearReservoir.takens(7))
    assert verdict.part("resolvent-rank").outcome == "fails"


def test_a_proved_verdict_prints_nothing_that_contradicts_it():
    """LAPACK puts the radius of this companion matrix of (z − 3/4)²⁰ above 1."""
    companion = rc.LinearReservoir(np.vstack([-np.poly([0.75] * 20)[1:], np.eye(19, 20)]), np.eye(20)[0])
    part = rc.check_reservoir(companion).part("stability")
    assert (str(part), 0.249 < part.margin <= 0.25) == ("stability holds (proved): ρ(A) = 0.75.", True)
    assert (
        check("rotation", reservoir=rc.LinearReservoir([[1 - 1e-9]], [1])).part("stability").reason
        == "ρ(A) = 0.999999999"
    )


@pytest.mark.parametrize("census", ["partial", "infinite"])
def test_no_size_is_advised_from_a_list_of_orbits_that_is_not_complete(census):
    system = replace(rc.systems.get("mixed-periods"), census=census)
    part = rc.check_hypotheses(system, rc.LinearReservoir.takens(5)).part("size")
    assert (part.outcome, part.reason) == ("fails", "N = 5, 2q = 4 and ℓ ≥ 6")
    assert part.advice.startswith("no N")


@pytest.mark.parametrize(
    ("name", "reservoir"),
    [
        ("henon", rc.LinearReservoir.takens(3)),
        ("rotation", rc.TanhReservoir([[0.5]], [1])),
        ("rotation", rc.LinearReservoir([[0.5]], [[1, 2]])),
    ],
)
def test_what_the_theorems_do_not_cover_is_sent_to_the_check_that_does(name, reservoir):
    with pytest.raises(ValueError, match="check_synchronization"):
        check(name, reservoir=reservoir)


@pytest.mark.parametrize(("size", "expected"), [(100, ("holds", "proved")), (320, ("undecided", "sampled"))])
def test_scattered_eigenvalues_do_not_refute_stability(size, expected):
    """A is exactly similar to a Jordan block at 7/8, and LAPACK puts its radius above 1."""
    shear = np.outer(np.ones(size), np.tile([1, -1], size // 2))
    A = (np.eye(size) + shear) @ (0.875 * np.eye(size) + 0.25 * np.eye(size, k=1)) @ (np.eye(size) - shear)
    part = rc.check_reservoir(rc.LinearReservoir(A, np.eye(size)[0])).part("stability")
    assert (part.outcome, part.basis) == expected
