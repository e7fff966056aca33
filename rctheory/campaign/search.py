"""Let Hypothesis look for a smallest counterexample, the same way on every machine."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from rctheory.verdict import Outcome, Verdict

Choices = Mapping[str, Any]


@dataclass(frozen=True)
class Hunt:
    smallest: Choices | None
    """The choices of the smallest failing case that was found."""
    verdicts: list[tuple[Choices, Verdict]]
    """Of each different case that was judged."""


def smallest_failure(
    options: Mapping[str, Sequence[Any]], judge: Callable[[Choices], Verdict | None], cases: int, seed: int
) -> Hunt:
    """Judge up to ``cases`` choices of one value for each name, and shrink a failure towards the first values.

    The judge returns None for a case that is outside the search.
    """
    from hypothesis import HealthCheck, Phase, find, settings
    from hypothesis import strategies as st
    from hypothesis.errors import NoSuchExample, Unsatisfiable

    # Only booleans: Hypothesis takes some integers from the source of whatever modules happen to be loaded.
    indices = [
        st.tuples(*[st.booleans()] * (len(values) - 1).bit_length()).map(partial(_index, len(values)))
        for values in options.values()
    ]
    known: dict[tuple[int, ...], Verdict | None] = {}

    def chosen(picks: tuple[int, ...]) -> Choices:
        return {name: values[pick] for (name, values), pick in zip(options.items(), picks, strict=True)}

    def fails(picks: tuple[int, ...]) -> bool:
        outcomes = [verdict.outcome for verdict in known.values() if verdict is not None]
        if picks not in known and (len(outcomes) < cases or Outcome.FAILS in outcomes):
            known[picks] = judge(chosen(picks))
        return (verdict := known.get(picks)) is not None and verdict.outcome == Outcome.FAILS

    rules = settings(
        max_examples=8 * cases,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
    )
    try:
        smallest = chosen(find(st.tuples(*indices), fails, settings=rules, random=Random(seed)))
    except (NoSuchExample, Unsatisfiable):
        smallest = None
    return Hunt(
        smallest, [(chosen(picks), verdict) for picks, verdict in known.items() if verdict is not None]
    )


def _index(count: int, bits: tuple[bool, ...]) -> int:
    return sum(bit << place for place, bit in enumerate(reversed(bits))) * count >> len(bits)
