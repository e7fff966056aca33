"""Proofs whose outcome does not depend on the speed of the machine."""

from rctheory.proof.prove import prove_embedding
from rctheory.theory.synchronization import Synchronization
from rctheory.verdict import Verdict

_MEMORY = 2e8


def prove_repeatably(f: Synchronization) -> Verdict:
    """Limited by the size of the cover, never by the clock, so a report is the same for any workers."""
    return prove_embedding(f, time_limit=None, memory_limit=_MEMORY, jobs=1)
