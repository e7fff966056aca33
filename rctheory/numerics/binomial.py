"""Exact (Clopper–Pearson) confidence limits for a probability."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from scipy.special import bdtr, betaincinv

CONFIDENCE = 0.95


def upper_bound(events: int, trials: int, confidence: float = CONFIDENCE) -> float:
    """The probability at which so few events would be seen with chance 1 − ``confidence``.

    >>> round(upper_bound(0, 1000), 6)
    0.002991
    """
    return float(betaincinv(events + 1, trials - events, confidence)) if events < trials else 1.0


def binomial_interval(events: int, trials: int, confidence: float = CONFIDENCE) -> tuple[float, float]:
    """The two-sided interval."""
    tail = (1 - confidence) / 2
    lower = float(betaincinv(events, trials - events + 1, tail)) if events else 0.0
    return lower, upper_bound(events, trials, 1 - tail)


def median_rank(draws: int, confidence: float = CONFIDENCE) -> int:
    """How many to drop at each end of the sorted draws, so that the rest span an interval for the median.

    >>> median_rank(6), median_rank(20)
    (0, 5)
    """
    ranks = [rank for rank in range(draws) if 2 * bdtr(rank, draws, 0.5) <= 1 - confidence]
    if not ranks:
        raise ValueError(f"{draws} draws are too few for an interval of the median")
    return ranks[-1]


def shown_bound(bound: float) -> str:
    """Three digits, rounded up so that it is still a bound.

    >>> shown_bound(2.9912e-7)
    '3e-07'
    """
    return f"{float(Context(3, ROUND_CEILING).create_decimal(str(bound))):.3g}"


def shown_interval(low: float, high: float) -> str:
    """Three digits, rounded outwards.

    >>> shown_interval(0.014876, 0.016412)
    '0.0148 to 0.0165'
    """
    return f"{float(Context(3, ROUND_FLOOR).create_decimal(str(low))):.3g} to {shown_bound(high)}"
