"""Each law against the distribution it claims to be."""

import pickle

import numpy as np
import pytest
from scipy import stats

from rctheory.reservoirs import ATOMIC_LAWS, REGULAR_LAWS, as_law, mixture, per_entry, sparse

LAWS = REGULAR_LAWS | ATOMIC_LAWS


def cantor_function(x):
    total, inside = np.zeros_like(x), np.ones(x.shape, bool)
    x = np.clip(x, 0, 1 - 1e-16)
    for level in range(1, 25):
        digit, x = np.divmod(3 * x, 1)
        total += (inside & (digit > 0)) / 2**level
        inside &= digit != 1
    return total


@pytest.mark.parametrize(
    ("law", "cdf"),
    [
        ("normal", stats.norm.cdf),
        ("uniform", stats.uniform(-1, 2).cdf),
        ("Uniform_Positive", stats.uniform.cdf),
        ("cauchy", stats.cauchy.cdf),
        ("laplace", stats.laplace.cdf),
        ("exponential", stats.expon.cdf),
        ("log-normal", stats.lognorm(1).cdf),
        ("Student t", stats.t(3).cdf),
        ("beta", stats.beta(2, 5).cdf),
        ("cantor", cantor_function),
        ("mixture", lambda x: (stats.norm.cdf(x) + stats.uniform(-1, 2).cdf(x) + cantor_function(x)) / 3),
        (" GAMMA( 0.5, scale = 2 ) ", stats.gamma(0.5, scale=2).cdf),
        ("normal(1, 3)", stats.norm(1, 3).cdf),
        ("weibull_min(2)", stats.weibull_min(2).cdf),
        (stats.rayleigh(scale=2), stats.rayleigh(scale=2).cdf),
        (stats.Normal(mu=2, sigma=1), stats.norm(2).cdf),
        (
            mixture(["normal", "normal(5)"], [3, 1]),
            lambda x: (3 * stats.norm.cdf(x) + stats.norm.cdf(x - 5)) / 4,
        ),
    ],
)
def test_regular_laws_have_their_distribution(law, cdf):
    law = as_law(law)
    entries = law.sample(0, (50, 10, 10)).ravel()
    assert law.regular
    assert len(set(entries)) == len(entries)
    assert stats.kstest(entries, cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("law", "atom", "mass"),
    [
        ("rademacher", -1, 0.5),
        ("rademacher", 1, 0.5),
        ("bernoulli", 0, 0.5),
        ("bernoulli", 1, 0.5),
        ("bernoulli(0.2)", 1, 0.2),
        ("sparse", 0, 0.9),
        ("sparse(0.3, rademacher)", -1, 0.15),
        ("binom(2, 0.5)", 1, 0.5),
        (stats.poisson(1), 0, 1 / np.e),
        (stats.norm(3, scale=0), 3, 1),
        ("norm(0, 0)", 0, 1),
        ("uniform(2, 0)", 2, 1),
        ("poisson(1, loc=0.5)", 0.5, 1 / np.e),
        ("bernoulli(0.5, loc=-0.5)", -0.5, 0.5),
        (stats.rv_discrete(values=([0.25, 0.5], [0.3, 0.7])), 0.25, 0.3),
        (stats.rv_discrete(values=([0.25, 0.5], [0.3, 0.7]))(1), 1.25, 0.3),
        (mixture(["normal", "bernoulli"]), 1, 0.25),
    ],
)
def test_atomic_laws_have_their_atoms(law, atom, mass):
    assert not as_law(law).regular
    assert np.mean(as_law(law).sample(0, 20_000) == atom) == pytest.approx(mass, abs=0.012)


@pytest.mark.parametrize("name", [*LAWS, "gamma(0.001)", "sparse(0.5, beta(2, 3))"])
def test_a_seed_gives_the_same_stack_in_another_process(name):
    law = as_law(name)
    copy = pickle.loads(pickle.dumps(law))
    assert (copy, copy.name, as_law(copy)) == (law, name, law)
    for shape in [(6, 3, 3), (6, 3), (1, 1), (0, 3)]:
        entries = law.sample(np.random.default_rng(1), shape)
        assert (entries.shape, entries.dtype) == (shape, np.float64)
        assert np.array_equal(entries, copy.sample(1, shape))


def test_an_entry_keeps_its_law_through_a_stack():
    law = per_entry([f"uniform({k}, 1)" for k in range(3)])
    assert (np.floor(law.sample(0, (5, 2, 2))) == [[0, 1], [2, 0]]).all()
    assert (np.floor(law.sample(0, (5, 2))) == [0, 1]).all()
    assert law.regular
    assert not per_entry(["normal", "sparse"]).regular


def test_the_ready_made_law_differs_from_entry_to_entry():
    entries = as_law("per-entry").sample(0, (4000, 4, 4)).reshape(4000, 16)
    assert stats.ks_2samp(entries[:, 0], entries[:, 1]).pvalue < 1e-6
    assert stats.ks_2samp(entries[:, 0], entries[:, 10]).pvalue < 1e-6


@pytest.mark.parametrize(
    "law",
    [
        *["", "nope", "gamma", "gamma(-1)", "gamma(1, 2, 3, 4)", "gamma(x)", "gamma(nan)", "gamma(1+1)"],
        *["cantor(2)", "kstest", "__class__", 3, stats.gamma, stats.multivariate_normal([0, 0])],
    ],
)
def test_bad_laws_are_refused(law):
    with pytest.raises(ValueError, match="law"):
        as_law(law)


def test_bad_parts_are_refused():
    for weights in ([1], [1, -1], [0, 0]):
        with pytest.raises(ValueError, match="weights"):
            mixture(["normal", "cauchy"], weights)
    for density in (0, 1.5):
        with pytest.raises(ValueError, match="density"):
            sparse(density)
    with pytest.raises(ValueError, match="laws"):
        per_entry([])


@pytest.mark.parametrize("name", LAWS)
def test_a_law_can_be_the_unused_part_of_a_mixture(name):
    assert LAWS[name].sample(0, 0).shape == (0,)
    assert mixture([name, "normal"], weights=[1e-9, 1]).sample(0, (2, 2)).shape == (2, 2)


@pytest.mark.parametrize(
    "make",
    [
        lambda X: stats.truncate(X, 0, 1),
        lambda X: 2 * X + 1,
        lambda X: stats.exp(X),
        lambda X: abs(X),
        lambda X: stats.order_statistic(X, r=1, n=3),
        lambda X: stats.Mixture([X, 3 * X]),
    ],
)
def test_transformed_distributions_are_regular_laws(make):
    distribution = make(stats.Normal())
    law = as_law(distribution)
    assert law.regular
    assert np.mean(law.sample(0, 400) < distribution.median()) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    "make",
    [
        lambda p: stats.rv_discrete(values=([0, 1], [p, 1 - p])),
        lambda p: stats.rv_discrete(values=([0, 1], [p, 1 - p]))(loc=1),
        lambda p: stats.rv_histogram(([p, 1 - p], [0, 1, 2])),
        lambda p: stats.truncate(stats.Normal(), 0, 1e9 * p % 2 + 1),
        lambda p: mixture(["normal", "bernoulli"], [p, 1 - p]),
        lambda p: sparse(p),
        lambda p: per_entry([sparse(p), "normal"]),
    ],
)
def test_laws_that_differ_at_all_have_different_fingerprints(make):
    first = as_law(make(0.5))
    stats.norm.rvs()  # This moves the generator that SciPy's distributions share.
    same, other = pickle.loads(pickle.dumps(as_law(make(0.5)))), as_law(make(0.5 + 1e-9))
    assert first.fingerprint == same.fingerprint != other.fingerprint
    assert first == same != other
