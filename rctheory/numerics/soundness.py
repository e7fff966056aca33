"""The constants on which every rigorous bound rests. docs/soundness.md says what they trust.

Numba freezes them into its cached kernels, so delete the ``__pycache__`` folders after changing one.
"""

EPS = 2.0**-52
"""Twice the largest relative error of one rounded operation."""
TINY = 2.0**-1018
"""More than 16 operations can lose to underflow."""
LIBRARY_ROUNDOFFS = 8
"""NumPy's elementary functions are trusted to four units in the last place, which is eight roundoffs."""
LIBRARY_ERROR = LIBRARY_ROUNDOFFS * EPS
"""The relative error that enclosures allow those functions: twice what they are trusted to."""
ROUNDING = 2.0**-45
"""Above the relative error of one library function followed by 200 rounded operations."""
SLACK = 1 + 2.0**-30
"""Lifts a sum of non-negative products, a million operations long, above its true value."""
FLOOR = 2.0**-500
"""Far more than one operation on Taylor models can lose to underflow."""
