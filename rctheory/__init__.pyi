from . import reservoirs as reservoirs
from . import systems as systems
from .verdict import Basis as Basis
from .verdict import Outcome as Outcome
from .verdict import Verdict as Verdict

__version__: str
