"""Forecast skill on systems that the defaults were not tuned on, beside ReservoirPy with equal search time."""

from benchmarks._other_systems import SYSTEMS
from benchmarks._peer_forecaster import tuned_peer
from benchmarks.skill import our_valid_times, quartiles

SLOW = True
SEED = 0


def report() -> str:
    lines = [
        "| system | steps in a Lyapunov time | ours | ReservoirPy | search time |",
        "|---|--:|--:|--:|--:|",
    ]
    for name, make in SYSTEMS.items():
        problem = make(SEED)
        ours, seconds = our_valid_times(problem, SEED)
        theirs = problem.valid_times(tuned_peer(problem, seconds, SEED).forecast)
        cells = [name, f"{1 / problem.unit:.1f}", quartiles([ours]), quartiles([theirs]), f"{seconds:.0f} s"]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
