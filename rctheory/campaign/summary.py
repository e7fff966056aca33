"""What a run found, in plain sentences and one picture."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from rctheory.campaign.entry import MOST_UNDECIDED
from rctheory.campaign.evidence import Curve, Figure, Panel
from rctheory.numerics.binomial import shown_interval
from rctheory.verdict import Basis, Outcome

_SECTION_WORDS = {
    "studies": ("Studies", "come out as stated"),
    "counterexamples": ("Counterexamples to tempting beliefs", "reproduce"),
    "experiments": ("Published experiments", "come out as stated"),
    "beyond": ("Entries beyond the paper", "come out as stated"),
}


def sentences(results: Mapping[str, Any]) -> list[str]:
    """From upgraded results."""
    said = _about_claims(results["claims"]) if results["claims"] else []
    if edges := results["edges"]:
        found = sum(edge["witness"] is not None for edge in edges)
        said.append(f"With one hypothesis dropped, {found} of {len(edges)} searches found a counterexample.")
    for section, (name, verb) in _SECTION_WORDS.items():
        judged = [entry for entry in results[section] if not entry.get("measurement")]
        measured = [entry for entry in results[section] if entry.get("measurement")]
        shares = [_share(judged, verb), _share(measured, "measurements meet their target")]
        if results[section]:
            said.append(f"{name}: {'; '.join(filter(None, shares))}.")
    return said


def _share(entries: Sequence[Mapping[str, Any]], verb: str) -> str:
    others = [entry["id"] for entry in entries if entry["outcome"] != Outcome.HOLDS]
    rest = f" (not {', '.join(others)})" if others else ""
    return f"{len(entries) - len(others)} of {len(entries)} {verb}{rest}" if entries else ""


def _about_claims(claims: Sequence[Mapping[str, Any]]) -> list[str]:
    said = [_trouble(claim) for claim in claims if claim["outcome"] != Outcome.HOLDS]
    if held := [claim for claim in claims if claim["outcome"] == Outcome.HOLDS]:
        trials, proved, undecided = (sum(c[key] for c in held) for key in ("trials", "proved", "undecided"))
        subject = f"{'The other' if said else 'All'} {len(held)} claims hold"
        said.append(
            f"{subject if len(held) > 1 else held[0]['id'] + ' holds'}: none of {trials:,} trials failed. "
            f"Of these, {proved:,} were decided by proof and {undecided:,} left undecided."
        )
        largest = max(held, key=lambda claim: claim["trials"])
        if len(held) > 1 and 2 * largest["trials"] > trials:
            said[-1] += f" {largest['id']} alone has {largest['trials']:,} of the trials."
    controls, rejected = (sum(claim["controls"][key] for claim in claims) for key in ("trials", "rejected"))
    if not controls:
        return [*said, "No controls are recorded, so nothing here shows that a judge can say no."]
    said.append(f"Controls, which are cases built to fail: {rejected:,} of {controls:,} were rejected.")
    if bare := [claim["id"] for claim in held if not claim["controls"]["trials"]]:
        said.append(
            f"There are none for {', '.join(bare)}, so nothing there shows that the judge can say no."
        )
    return said


def _trouble(claim: Mapping[str, Any]) -> str:
    if claim["failures"]:
        return (
            f"{claim['id']} fails in {claim['failures']:,} of {claim['trials']:,} trials. With 95% confidence, the "
            f"probability of failure is {shown_interval(*claim['interval'])}."
        )
    causes = []
    if claim["undecided"] > MOST_UNDECIDED * claim["trials"]:
        causes.append(f"{claim['undecided']:,} of its {claim['trials']:,} trials are undecided")
    if missed := claim["controls"]["trials"] - claim["controls"]["rejected"]:
        causes.append(f"its judge did not reject {missed:,} of its controls")
    return f"{claim['id']} is undecided: no trial failed, but {', and '.join(causes)}."


def overview(claims: Sequence[Mapping[str, Any]]) -> Figure:
    """Each claim's probability of failure: its interval if a trial failed, and otherwise its bound."""
    floor = min(claim["interval"][0] or claim["failure_bound"] for claim in claims) / 10
    kinds: dict[tuple[str, int], list[tuple[Any, ...]]] = {}
    for row, claim in enumerate(claims):
        if claim["failures"]:
            share = claim["failures"] / claim["trials"]
            kinds.setdefault(("fails", 1), []).append((row, share, *claim["interval"]))
            continue
        kind = ("no failure, proved", 0) if claim["basis"] == Basis.PROVED else ("no failure, sampled", 5)
        kind = kind if claim["outcome"] == Outcome.HOLDS else ("undecided", 4)
        kinds.setdefault(kind, []).append((row, None, floor, claim["failure_bound"]))
    bars = []
    for (label, colour), rows in kinds.items():
        y, x, low, high = zip(*rows, strict=True)
        bars.append(Curve(label, x, y, "bars", colour, low, high))
    names = [claim["id"] for claim in claims]
    panel = Panel("", "probability that a trial fails", "", bars, "log", thresholds=[(1, "")], rows=names)
    caption = "With 95% confidence, each claim's probability of failure lies in its bar."
    if any(not claim["failures"] for claim in claims):
        caption += " A bar without a dot goes on to zero: no trial failed."
    return Figure("overview", caption, [panel])
