"""Independent seeds that depend on what is computed, never on where or when."""

import numpy as np


def derived_seed(seed: int, stream: str, index: int = 0) -> int:
    """Seed number ``index`` of a named stream. It has 128 bits, so no two trials share one.

    >>> derived_seed(0, "thm-3.1", 5) == derived_seed(0, "thm-3.1", 5) != derived_seed(0, "thm-4.1", 5)
    True
    """
    sequence = np.random.SeedSequence(seed, spawn_key=(len(stream), *stream.encode(), index))
    high, low = sequence.generate_state(2, np.uint64).tolist()
    return high << 64 | low
