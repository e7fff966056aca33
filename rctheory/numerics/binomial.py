"""Exact (Clopper–Pearson) confidence limits for a probability."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from scipy.special import betaincinv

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
