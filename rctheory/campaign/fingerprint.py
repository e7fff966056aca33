"""What tells one version of a user's claim from another, so that a resumed run never mixes two."""

import dis
import inspect
import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from rctheory.campaign.claim import Claim
from rctheory.campaign.seal import digest
from rctheory.verdict import plain


def claim_fingerprint(claim: Claim) -> str:
    """From its functions, the files that define them, and one case of each kind."""
    kinds = claim.kinds().values()
    functions = [claim.judge, claim.cells, *(kind.draw for kind in kinds)]
    cases = []
    for kind in kinds:
        # A draw that raises is reported by its first trial.
        with suppress(Exception):
            cases.append(kind.draw(np.random.default_rng(0)))
    described = [claim.statement, [kind.count for kind in kinds], list(map(_code, functions)), cases]
    return digest(json.dumps(plain(described), default=lambda value: type(value).__name__))


def _code(function: Any) -> list[Any]:
    if isinstance(function, partial):
        return [_code(function.func), function.args, function.keywords]
    if not inspect.isfunction(function):
        return [getattr(function, "__qualname__", type(function).__name__)]
    code, known = function.__code__, inspect.getclosurevars(function)
    file = Path(code.co_filename)
    # What a function assigns to, such as a counter, is its state and no part of its meaning.
    assigned = {step.argval for step in dis.get_instructions(code) if step.opname.startswith("STORE")}
    outer = [
        value for name, value in sorted({**known.globals, **known.nonlocals}.items()) if name not in assigned
    ]
    values = [*code.co_consts, *(function.__defaults__ or ()), *outer]
    return [
        code.co_code.hex(),
        code.co_names,
        [value for value in values if isinstance(value, int | float | str) and not isinstance(value, bool)],
        file.read_bytes().hex() if file.is_file() else "",
    ]
