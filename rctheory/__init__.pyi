from . import reservoirs as reservoirs
from . import systems as systems
from .reservoirs.linear import LinearReservoir as LinearReservoir
from .reservoirs.tanh import TanhReservoir as TanhReservoir
from .systems.custom import FormulaObservation as FormulaObservation
from .systems.observations import PolynomialObservation as PolynomialObservation
from .systems.observations import TrigObservation as TrigObservation
from .theory.embedding import check_embedding as check_embedding
from .theory.embedding import check_immersion as check_immersion
from .theory.hypotheses import check_hypotheses as check_hypotheses
from .theory.injectivity import check_injectivity as check_injectivity
from .theory.rank import krylov_rank as krylov_rank
from .theory.rank import resolvent_rank as resolvent_rank
from .theory.reservoir_checks import check_reservoir as check_reservoir
from .theory.synchronization import Synchronization as Synchronization
from .verdict import Basis as Basis
from .verdict import Outcome as Outcome
from .verdict import Verdict as Verdict

__version__: str
