from .laws import ATOMIC_LAWS as ATOMIC_LAWS
from .laws import REGULAR_LAWS as REGULAR_LAWS
from .laws import Law as Law
from .laws import as_law as as_law
from .laws import mixture as mixture
from .laws import per_entry as per_entry
from .laws import sparse as sparse
from .linear import LinearReservoir as LinearReservoir
