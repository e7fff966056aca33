"""``verify`` and ``replay``, for the claims of the paper and for the user's own."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rctheory.campaign.claim import Claim
from rctheory.campaign.entry import Plan
from rctheory.campaign.evidence import Effort
from rctheory.campaign.runner import Workers
from rctheory.campaign.running import run_report
from rctheory.validation import Seed, whole_number, whole_seed
from rctheory.verdict import Verdict


def verify(
    *,
    claims: Sequence[Claim | str] | None = None,
    trials: int | None = None,
    effort: Effort = "default",
    rng: Seed = 0,
    only: Sequence[str] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool | None = None,
    publish: Callable[[dict[str, Any]], object] | None = None,
) -> dict[str, Any]:
    """Judge claims on independent draws, and return what ``results.json`` holds.

    Without ``claims`` it runs the whole report on the paper. Each of ``claims`` is a ``Claim``, or
    ``"file.py:name"``. ``trials`` replaces each claim's own number for this ``effort``.

    ``only`` limits the run to the entries with these ids, which come out as they would in a full run. The
    results do not depend on ``jobs`` or ``scheduler``. The ``checkpoint`` file lets an interrupted run resume,
    and is kept until ``publish`` has dealt with the results.

    >>> claim = verify(effort="quick", only=["takens"], jobs=1)["claims"][0]
    >>> claim["outcome"], claim["trials"], round(claim["failure_bound"], 2)
    ('holds', 20, 0.14)
    """
    plan, workers = Plan(whole_seed(rng), effort, trials), Workers(jobs, scheduler, progress)
    given = [claims] if isinstance(claims, Claim | str) else None if claims is None else list(claims)
    if given == []:
        raise ValueError("claims is empty; leave it out to judge the claims of the paper")
    with _importable(given or ()):
        own = list(map(_claim, given or ()))
        sections = {"claims": own} if own else _registry().sections()
        only = [only] if isinstance(only, str) else only
        return run_report(sections, plan, workers, own=own, only=only, checkpoint=checkpoint, publish=publish)


def replay(
    claim: Claim | str,
    seed: int | str,
    *,
    kind: str | None = None,
    law: Any = None,
    size: int | None = None,
    draws: int | None = None,
) -> Verdict:
    """Judge again the trial that a report names. The verdict's witness has the ``case``.

    ``claim`` is a ``Claim``, an id of the report or ``"file.py:name"``. ``kind`` names a control, or a
    kind of case, to draw from; a seed that a report lists knows its own. Proposition 4.4 needs the law,
    size and draws of its batch.

    >>> str(replay("takens", 12345).outcome)
    'holds'
    """
    from rctheory.claims.stack import StackClaim

    number = whole_number("seed", int(seed) if isinstance(seed, str) and seed.isdecimal() else seed, least=0)
    with _importable([claim]):
        found = _claim(claim)
        if isinstance(found, StackClaim) and kind is None:
            return found.replay_batch(number, law, size, draws)
        if (law, size, draws) != (None, None, None):
            raise ValueError(f"law, size and draws are only for Proposition 4.4, not for {found.id}")
        if kind is not None and kind not in found.kinds():
            raise ValueError(f"kind must be one of {[name for name in found.kinds() if name]}, not {kind!r}")
        case, verdict, _ = found.trial(number, None if kind is None else found.kinds()[kind])
    fields = {field.name: getattr(verdict, field.name) for field in dataclasses.fields(Verdict)}
    fields["witness"] = {"case": case, **(verdict.witness or {})}
    return Verdict(**fields)


def _registry() -> Any:
    """Loaded late, since the user's own claims need none of it."""
    from rctheory.claims import registry

    return registry


def _claim(given: Claim | str) -> Claim:
    if isinstance(given, str) and ":" in given:
        from rctheory.systems.loading import load_attribute

        if not isinstance(found := load_attribute(given), Claim):
            raise ValueError(f"{given} must be an rc.Claim, not a {type(found).__name__}")
        return dataclasses.replace(found, source=given)
    if isinstance(given, str):
        listed = (entry for section in _registry().sections().values() for entry in section)
        known = {entry.id: entry for entry in listed if isinstance(entry, Claim)}
        if given not in known:
            raise ValueError(f"claim must be file.py:name or one of {', '.join(known)}, not {given!r}")
        return known[given]
    if not isinstance(given, Claim):
        raise ValueError(f"each of claims must be an rc.Claim or its name, not a {type(given).__name__}")
    return given


@contextmanager
def _importable(claims: Sequence[Claim | str]) -> Iterator[None]:
    """Let a claim's file import its neighbours, here and in the workers, which copy the path as they start."""
    modules = [given.rpartition(":")[0] for given in claims if isinstance(given, str) and ":" in given]
    before = sys.path[:]
    sys.path[:0] = [str(Path(module).absolute().parent) for module in modules]
    try:
        yield
    finally:
        sys.path[:] = before
