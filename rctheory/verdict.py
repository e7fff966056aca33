"""The result of every check."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NoReturn


class Outcome(StrEnum):
    """What a check found."""

    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"

    @classmethod
    def of(cls, truth: bool | None) -> Outcome:
        """The outcome for true, false or unknown."""
        return cls.UNDECIDED if truth is None else cls.HOLDS if truth else cls.FAILS

    @classmethod
    def worst(cls, outcomes: Iterable[str]) -> Outcome:
        """The outcome of a conjunction."""
        seen = set(outcomes)
        return next((outcome for outcome in (cls.FAILS, cls.UNDECIDED) if outcome in seen), cls.HOLDS)


class Basis(StrEnum):
    """How far an outcome can be trusted."""

    PROVED = "proved"
    """Exact, or bounded with all rounding included."""
    SAMPLED = "sampled"
    """Anything else."""


@dataclass(frozen=True)
class Verdict:
    """Whether a statement holds, on what basis, by what margin, and what to do if not.

    A verdict has three outcomes, so it has no truth value: compare ``outcome`` instead.

    >>> verdict = Verdict("size", Outcome.FAILS, Basis.PROVED, "N = 5", advice="N must exceed 6")
    >>> print(verdict)
    size fails (proved): N = 5. N must exceed 6.
    >>> bool(verdict)
    Traceback (most recent call last):
    TypeError: a Verdict can be undecided, so it has no truth value; compare .outcome with "holds"
    """

    name: str
    outcome: Outcome
    basis: Basis
    reason: str
    margin: float | None = None
    witness: Mapping[str, Any] | None = None
    advice: str = ""
    parts: tuple[Verdict, ...] = ()

    def __post_init__(self) -> None:
        if self.outcome == Outcome.UNDECIDED and not self.advice:
            raise ValueError("advice must say what to try next when the outcome is undecided")

    @classmethod
    def all_of(cls, name: str, parts: Iterable[Verdict], *, margin: float | None = None) -> Verdict:
        """The conjunction of ``parts``, explained by the parts that decide it."""
        parts = tuple(parts)
        outcome = Outcome.worst(part.outcome for part in parts)
        deciding = [part for part in parts if part.outcome == outcome]
        # One proved failure refutes a conjunction, but it is proved to hold only if every part is.
        combine = any if outcome == Outcome.FAILS else all
        proved = combine(part.basis == Basis.PROVED for part in deciding)
        return cls(
            name,
            outcome,
            Basis.PROVED if proved else Basis.SAMPLED,
            "; ".join(part.reason for part in deciding),
            margin,
            None if outcome == Outcome.HOLDS else next((p.witness for p in deciding if p.witness), None),
            "; ".join(dict.fromkeys(part.advice for part in deciding if part.advice)),
            parts,
        )

    def part(self, name: str) -> Verdict:
        """The part with this name."""
        for part in self.parts:
            if part.name == name:
                return part
        raise ValueError(f"name must be one of {[part.name for part in self.parts]}, not {name!r}")

    def __bool__(self) -> NoReturn:
        raise TypeError('a Verdict can be undecided, so it has no truth value; compare .outcome with "holds"')

    def __str__(self) -> str:
        state = "is undecided" if self.outcome == Outcome.UNDECIDED else f"{self.outcome} ({self.basis})"
        advice = f" {self.advice[0].upper()}{self.advice[1:]}." if self.advice else ""
        return f"{self.name} {state}: {self.reason}.{advice}"

    def to_dict(self) -> dict[str, Any]:
        """The verdict as data that strict JSON can hold."""
        return plain(vars(self))


def plain(value: Any) -> Any:
    """``value`` as lists, dicts, strings and finite numbers. NaN and infinities become None."""
    if hasattr(value, "__dataclass_fields__"):
        value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, complex):
        return plain([value.real, value.imag])
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, StrEnum) else value
