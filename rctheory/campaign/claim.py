"""A statement that is judged on independent random cases."""

from __future__ import annotations

import shlex
import traceback
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, get_args

import numpy as np

from rctheory.campaign.cells import cell_counts, cell_figures, cell_table, tallied_cells
from rctheory.campaign.entry import Entry, Plan, entry_outcome, trial_count
from rctheory.campaign.evidence import Effort, Figure, Table
from rctheory.campaign.runner import Batch
from rctheory.campaign.seeds import derived_seed
from rctheory.campaign.tally import MOST_REPLAYS, Replay, Tally, failure_limits, total
from rctheory.verdict import Basis, Outcome, Verdict

Draw = Callable[[np.random.Generator], Any]
ByEffort = int | Mapping[str, int]
"""One number, or one for each effort."""

# Enough batches to share out and to resume from, and few enough to hide the cost of each.
_BATCHES, _SHORTEST_BATCH, _LONGEST_BATCH = 100, 4, 1000
# Above its own bits, a listed seed holds the place of its kind, so that the seed alone names the trial.
_SEED_BITS = 128


class TrialError(ValueError):
    """A claim's own code raised. That is a bug to mend, and no outcome of the trial."""


@dataclass(frozen=True)
class Stratum:
    """A kind of case, of which a run draws a fixed number."""

    name: str
    draw: Draw
    count: ByEffort = 1


@dataclass(frozen=True)
class Control(Stratum):
    """A kind of case that the judge must reject."""

    part: str | None = None
    """The part of the verdict that must fail, where another part could hide that it does not."""


@dataclass(frozen=True, kw_only=True)
class Claim(Entry):
    """A statement about random cases, for ``verify``, ``replay`` and ``strategies.cases``.

    ``draw(rng)`` makes a case from a NumPy generator and no other randomness. ``judge(case)`` returns True,
    False or a ``Verdict``. The judge must reject each of the ``controls``, or the claim cannot hold.

    >>> import rctheory as rc
    >>> claim = Claim(
    ...     id="dice",
    ...     statement="Three dice never all show one face.",
    ...     draw=lambda rng: rng.integers(1, 7, size=3),
    ...     judge=lambda faces: len(set(faces)) > 1,
    ...     controls=[[6, 6, 6]],
    ... )
    >>> found = rc.verify(claims=[claim], trials=2000, jobs=1)["claims"][0]
    >>> found["outcome"], found["controls"]
    ('fails', {'trials': 1, 'rejected': 1})
    """

    statement: str
    draw: Draw
    judge: Callable[[Any], bool | np.bool_ | Verdict]
    controls: Sequence[Any] = ()
    """Each is a case, or a ``Control`` that draws several."""
    title: str = ""
    method: str = ""
    """How one trial is judged."""
    domain: Mapping[str, Any] = field(default_factory=dict)
    """The ranges drawn, in words, by name."""
    cells: Callable[[Any], Mapping[str, Any]] | None = None
    """A case's properties, such as ``{"N": 7}``. The report counts the trials for each value."""
    trials: ByEffort = field(default_factory=lambda: {"quick": 100, "default": 1000, "thorough": 10_000})
    strata: Sequence[Stratum] = ()
    """If given, a run draws these in place of ``trials`` cases from ``draw``."""
    depends_on: tuple[str, ...] = ()
    illustrate: Callable[[], Figure] | None = None
    source: str = ""
    """The name by which the command line finds this claim. Loading a claim sets it."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("draw", "judge"):
            if not callable(getattr(self, name)):
                raise ValueError(f"{name} must be a function, not {getattr(self, name)!r}")
        for name in ("statement", "title", "method"):
            if not isinstance(getattr(self, name), str):
                raise ValueError(f"{name} must be text, not {getattr(self, name)!r}")
        if not isinstance(self.controls, list | tuple):
            raise ValueError(f"controls must be a list of cases, not a {type(self.controls).__name__}")
        if not isinstance(self.domain, Mapping):
            raise ValueError(f'domain must be a dict such as {{"N": "2 to 9"}}, not {self.domain!r}')
        for effort in get_args(Effort):
            trial_count(sum(_count(stratum.count, effort) for stratum in self._strata()))
        if len(self.kinds()) < len(self._strata()) + len(self.controls):
            raise ValueError("strata and controls must all have different names")

    def _strata(self) -> Sequence[Stratum]:
        return self.strata or [Stratum("", self.draw, self.trials)]

    def kinds(self) -> dict[str, Stratum]:
        """The strata and the controls, by name."""
        controls = [
            each if isinstance(each, Control) else Control(f"control {number}", partial(_given, each))
            for number, each in enumerate(self.controls, 1)
        ]
        return {kind.name: kind for kind in (*self._strata(), *controls)}

    def verdict(self, case: Any) -> Verdict:
        """The judge's answer for one case. True or False counts as sampled."""
        answer = self.judge(case)
        if isinstance(answer, Verdict):
            # Any other word would be counted as no failure.
            if answer.outcome not in tuple(Outcome) or answer.basis not in tuple(Basis):
                raise TypeError(
                    "a Verdict must be holds, fails or undecided, and proved or sampled, "
                    f"not {answer.outcome!r} and {answer.basis!r}"
                )
            return answer
        if not isinstance(answer, bool | np.bool_):
            raise TypeError(f"judge must return True, False or a Verdict, not {answer!r}")
        return Verdict(self.id, Outcome.of(bool(answer)), Basis.SAMPLED, f"the judge returned {answer}")

    def trial(self, seed: int, kind: Stratum | None = None) -> tuple[Any, Verdict, Mapping[str, Any]]:
        """The case of this seed, its verdict and its cells."""
        place, own = divmod(seed, 2**_SEED_BITS)
        if 0 < place <= len(kinds := list(self.kinds().values())):
            seed, kind = own, kind or kinds[place - 1]
        return self._trial(seed, kind, np.random.default_rng(seed))

    def _trial(
        self, seed: int, kind: Stratum | None, rng: np.random.Generator
    ) -> tuple[Any, Verdict, Mapping[str, Any]]:
        try:
            case = (kind or self).draw(rng)
            verdict = self.verdict(case)
            if isinstance(kind, Control):
                part = kind.part if verdict.outcome == Outcome.FAILS else None
                return case, verdict.part(part) if part else verdict, {}
            if not isinstance(cells := self.cells(case) if self.cells else {}, Mapping):
                raise TypeError(f'cells must return a dict such as {{"N": 7}}, not {cells!r}')
            return case, verdict, cells
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            own = next((frame for frame in frames if frame.filename != __file__), None)
            place = f" at {own.filename}, line {own.lineno}" if own else ""
            raise TrialError(
                f"claim {self.id} raised {type(error).__name__}{place}: {error}. "
                f"To repeat it: {self.command(seed, kind=kind.name if kind else '')}"
            ) from error

    def command(self, seed: int, **options: Any) -> str:
        """What replays a trial: a command line, or Python for a claim that no command can find."""
        given = {name: value for name, value in options.items() if value}
        if self.source:
            words = [word for name, value in given.items() for word in (f"--{name}", str(value))]
            return shlex.join(["rctheory", "replay", self.source, str(seed), *words])
        return f"rc.replay(claim, {seed}{''.join(f', {name}={value!r}' for name, value in given.items())})"

    def replay_entry(self, seed: int, verdict: Verdict, **options: Any) -> Replay:
        command = self.command(seed, **options)
        return {
            "outcome": str(verdict.outcome),
            "seed": str(seed),
            "reason": verdict.reason,
            "command": command,
        }

    def batches(self, plan: Plan) -> Iterator[Batch]:
        if self.illustrate:
            yield Batch(f"{self.id} figure", self.illustrate)
        for control in self._controls():
            key = f"{self.id} control {control.name}"
            yield from self._batches(key, control, _count(control.count, plan.effort), plan.seed)
        yield from self.trial_batches(plan)

    def trial_batches(self, plan: Plan) -> Iterator[Batch]:
        strata = self._strata()
        counts = [_count(stratum.count, plan.effort) for stratum in strata]
        if plan.trials is not None:
            counts = [plan.trials * count // sum(counts) for count in counts]
            counts[counts.index(max(counts))] += plan.trials - sum(counts)
        for stratum, count in zip(strata, counts, strict=True):
            yield from self._batches(self.id, stratum, count, plan.seed)

    def _batches(self, key: str, kind: Stratum, count: int, seed: int) -> Iterator[Batch]:
        # NumPy hashes a seed before it draws, so consecutive ones are independent.
        first = derived_seed(seed, f"{key} {kind.name}")
        length = min(max(count // _BATCHES, _SHORTEST_BATCH), _LONGEST_BATCH)
        for start in range(first, first + count, length):
            yield Batch(key, partial(self._judge_all, kind, range(start, min(start + length, first + count))))

    def _judge_all(self, kind: Stratum, seeds: range) -> Tally:
        counts, replays = Counter(trials=len(seeds)), []
        place = list(self.kinds()).index(kind.name) + 1 if kind.name else 0
        expected = Outcome.FAILS if isinstance(kind, Control) else Outcome.HOLDS
        for seed in seeds:
            _, verdict, cells = self._trial(seed, kind, rng := np.random.default_rng(seed))
            if (
                seed == seeds[0]
                and not kind.name
                and verdict.outcome == Outcome.HOLDS
                and _is_unused(rng, seed)
            ):
                raise TrialError(
                    f"the draw of claim {self.id} never uses its generator, so its trials are not independent "
                    "draws; take all randomness from the argument of draw"
                )
            counts.update(cell_counts(verdict, cells))
            if verdict.outcome != expected and counts[verdict.outcome] <= MOST_REPLAYS:
                replays.append(self.replay_entry(seed + (place << _SEED_BITS), verdict, kind=kind.name))
        return total([{"counts": counts, "replays": replays}])

    def _controls(self) -> list[Control]:
        return [kind for kind in self.kinds().values() if isinstance(kind, Control)]

    def _control_tallies(self, results: Mapping[str, Any]) -> dict[str, Tally]:
        keys = {control.name: f"{self.id} control {control.name}" for control in self._controls()}
        return {name: results[key] for name, key in keys.items() if key in results}

    def control_rows(self, plan: Plan, results: Mapping[str, Any]) -> list[tuple[str, int, int]]:
        """For each kind of control, its name and how many were judged and rejected."""
        return [
            (name, tally["counts"]["trials"], tally["counts"].get(Outcome.FAILS, 0))
            for name, tally in self._control_tallies(results).items()
        ]

    def tallied(self, plan: Plan, results: Mapping[str, Any]) -> tuple[Tally, list[Table], list[Figure]]:
        """The tally of all trials, with the tables and figures that break it down."""
        tally = results[self.id]
        if not (cells := tallied_cells(tally["counts"])):
            return tally, [], []
        return tally, [cell_table(cells)], [] if self.illustrate else cell_figures(self.id, cells)

    def record(self, plan: Plan, results: Mapping[str, Any]) -> dict[str, Any]:
        tally, tables, figures = self.tallied(plan, results)
        counts, rows = Counter(tally["counts"]), self.control_rows(plan, results)
        trials, failures, undecided = counts["trials"], counts[Outcome.FAILS], counts[Outcome.UNDECIDED]
        controls, rejected = sum(row[1] for row in rows), sum(row[2] for row in rows)
        if rows:
            caption = "Controls: cases that must be rejected. They are not counted as trials."
            tables = [Table(caption, ["control", "cases", "rejected"], rows), *tables]
        return {
            **{name: getattr(self, name) for name in ("id", "title", "statement", "method", "depends_on")},
            "domain": {str(name): str(words) for name, words in self.domain.items()},
            "outcome": entry_outcome(trials, failures, undecided, controls - rejected),
            "basis": Basis.PROVED if 0 < counts[Basis.PROVED] == trials - undecided else Basis.SAMPLED,
            "trials": trials,
            "proved": counts[Basis.PROVED],
            "failures": failures,
            "undecided": undecided,
            **failure_limits(trials, failures, undecided),
            "controls": {"trials": controls, "rejected": rejected},
            "replays": tally["replays"],
            "control_replays": total(self._control_tallies(results).values())["replays"],
            "tables": tables,
            "figures": ([results[f"{self.id} figure"]] if self.illustrate else []) + figures,
        }


def _count(count: ByEffort, effort: str) -> int:
    number = count.get(effort) if isinstance(count, Mapping) else count
    return 0 if number == 0 else trial_count(number)


def _is_unused(rng: np.random.Generator, seed: int) -> bool:
    spawned = getattr(rng.bit_generator.seed_seq, "n_children_spawned", 0)
    return not spawned and rng.bit_generator.state == np.random.default_rng(seed).bit_generator.state


def _given(case: Any, rng: np.random.Generator) -> Any:
    return case
