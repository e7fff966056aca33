"""Every claim, in the order that they build on each other."""

from rctheory.claims.judging import CaseClaim
from rctheory.claims.stack import StackClaim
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

_MODULES = (
    *(thm_2_1, cor_2_2, prop_2_3_i, prop_2_3_ii, prop_2_3_iii, thm_3_1, thm_4_1),
    *(prop_4_4_i, prop_4_4_ii, thm_4_5, takens, similarity, conjugacy),
)
CLAIMS: dict[str, CaseClaim | StackClaim] = {module.CLAIM.id: module.CLAIM for module in _MODULES}
