"""Reservoirs and the laws they are drawn from."""

import lazy_loader

# Loading on first use keeps Numba out of programs that only draw matrices.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
