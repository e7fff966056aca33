"""Everything that ``verify`` runs. Claims are in the order that they build on each other."""

from dataclasses import replace

from rctheory.campaign.claim import Claim
from rctheory.campaign.entry import Entry
from rctheory.claims.beyond import BEYOND
from rctheory.claims.counterexamples import COUNTEREXAMPLES
from rctheory.claims.edges import EDGES
from rctheory.claims.experiments import EXPERIMENTS
from rctheory.claims.statements import (
    conjugacy,
    cor_2_2,
    prop_2_3_i,
    prop_2_3_ii,
    prop_2_3_iii,
    prop_4_4_i,
    prop_4_4_ii,
    similarity,
    takens,
    thm_2_1,
    thm_3_1,
    thm_4_1,
    thm_4_5,
)
from rctheory.claims.studies import STUDIES

_MODULES = (
    *(thm_2_1, cor_2_2, prop_2_3_i, prop_2_3_ii, prop_2_3_iii, thm_3_1, thm_4_1),
    *(prop_4_4_i, prop_4_4_ii, thm_4_5, takens, similarity, conjugacy),
)
CLAIMS: dict[str, Claim] = {module.CLAIM.id: module.CLAIM for module in _MODULES}


def sections() -> dict[str, list[Entry]]:
    """The entries of the report. The command line finds each claim among them by its id."""
    listed = {
        "claims": CLAIMS.values(),
        "studies": STUDIES.values(),
        "counterexamples": COUNTEREXAMPLES.values(),
        "edges": EDGES,
        "experiments": EXPERIMENTS,
        "beyond": BEYOND,
    }
    return {name: list(map(_findable, entries)) for name, entries in listed.items()}


def _findable(entry: Entry) -> Entry:
    return replace(entry, source=entry.id) if isinstance(entry, Claim) else entry
