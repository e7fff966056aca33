"""What tells one version of a user's claim from another, so that a resumed run never mixes two."""

from __future__ import annotations

import dis
import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property, partial
from numbers import Number
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType
from typing import Any

import numpy as np

from rctheory.campaign.claim import Claim, Draw
from rctheory.campaign.seal import digest

_LIBRARIES = (
    sysconfig.get_path("stdlib"),
    *site.getsitepackages(),
    site.getusersitepackages(),
    str(Path(__file__).parents[1]),
)
_CHANGING = {"append", "add", "extend", "update", "setdefault", "pop"}
_DEEPEST = 24


def claim_fingerprint(claim: Claim) -> str:
    """From its functions, the code and data that they name, and one case of each kind."""
    kinds = [[kind, _case(kind.draw)] for kind in claim.kinds().values()]
    return digest(_Description().of([claim.statement, claim.judge, claim.cells, kinds]))


def require_repeatable(claim: Claim) -> None:
    """A generator of the draw's own is copied to each batch, which then repeats the cases of the others."""
    for kind in claim.kinds().values():
        first, second = (_Description().of(_case(kind.draw)) for _ in range(2))
        if first != second:
            raise ValueError(
                f"the draw of claim {claim.id} gives different cases from one seed, so its trials cannot be "
                "counted or replayed; take all randomness from the argument of draw, and pass it on as rng=rng"
            )


def _case(draw: Draw) -> Any:
    # A draw that raises is reported by its first trial.
    with suppress(Exception, SystemExit):
        return draw(np.random.default_rng(0))


class _Description:
    """Values as data that is the same in every process. A library's code counts by its name alone."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[int, Any]] = {}

    def of(self, value: Any, depth: int = 0) -> Any:
        if value is None or isinstance(value, Number | str | bytes | range | PurePath | np.generic):
            return repr(value)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
        if isinstance(value, set | frozenset):
            return sorted(repr(_Description().of(item, depth + 1)) for item in value)
        if not isinstance(value, tuple):
            if id(value) in self._seen or depth > _DEEPEST:
                return self._seen.get(id(value), (None,))[0]
            # Holding the value keeps its id from being used again.
            self._seen[id(value)] = len(self._seen), value
        return [type(value).__name__, *(self.of(part, depth + 1) for part in _parts(value))]


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if inspect.iscode(value):
        return [value.co_code, value.co_names, value.co_consts]
    if inspect.isfunction(value):
        return _function_parts(value)
    if inspect.ismodule(value) or inspect.isclass(value):
        module = value if inspect.ismodule(value) else sys.modules.get(value.__module__)
        file = getattr(module, "__file__", None)
        if _is_library(file) or (inspect.ismodule(value) and file is None):
            return [value.__name__]
        return [value.__name__, _content(file), _attributes(value), getattr(value, "__bases__", ())]
    if hasattr(type(value), "__array__"):
        with suppress(Exception):
            return [np.asarray(value).tolist()]
    # Numba and functools keep the function that they wrap.
    if wrapped := getattr(value, "__dict__", {}).get("__wrapped__"):
        return [wrapped]
    methods = filter(inspect.isfunction, vars(type(value)).values())
    steps = [step for each in methods if _keeps_state(each) for step in _instructions(each.__code__)]
    changed = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    kept = {name: item for name, item in _attributes(value).items() if name not in changed}
    return [type(value), value.__name__ if isinstance(value, BuiltinFunctionType | np.ufunc) else "", kept]


def _keeps_state(method: FunctionType) -> bool:
    """Whether it is the user's, and what it assigns is state, such as a counter."""
    return not (method.__name__.endswith("init__") or _is_library(method.__code__.co_filename))


def _attributes(value: Any) -> dict[str, Any]:
    """Private and cached ones may appear during a run, and are left out."""
    return {
        name: item
        for name, item in getattr(value, "__dict__", {}).items()
        if (not name.startswith("_") or inspect.isfunction(item))
        and not isinstance(getattr(type(value), name, None), cached_property)
    }


def _function_parts(function: FunctionType) -> list[Any]:
    code, known = function.__code__, {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            known[name] = cell.cell_contents
    if _is_library(code.co_filename):
        return [function.__qualname__, known]
    steps = list(_instructions(code))
    named = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    known = {name: function.__globals__[name] for name in named & function.__globals__.keys()} | known
    state = _state(steps, known)
    outer = {name: known[name] for name in sorted(known.keys() - state)}
    # A module that is imported inside the function may not be loaded yet, but its file is next door.
    file = Path(code.co_filename)
    imported = [file.with_name(f"{step.argval}.py") for step in steps if step.opname == "IMPORT_NAME"]
    return [code, function.__defaults__, function.__kwdefaults__, outer, *map(_content, [file, *imported])]


def _state(steps: list[dis.Instruction], known: Mapping[str, Any]) -> set[str]:
    """What a function changes, such as a counter or a log, is no part of its meaning."""
    lines = [step.positions and step.positions.lineno for step in steps]
    changing = {
        line
        for step, line in zip(steps, lines, strict=True)
        if step.opname == "STORE_SUBSCR"
        or (step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _CHANGING)
    }
    return {
        step.argval
        for step, line in zip(steps, lines, strict=True)
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF")
        or (
            step.opname in ("LOAD_GLOBAL", "LOAD_DEREF")
            and line in changing
            and isinstance(known.get(step.argval), list | dict | set)
        )
    }


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _instructions(inner)


@cache
def _is_library(file: str | None) -> bool:
    return file is not None and (
        file.startswith("<frozen") or any(Path(file).is_relative_to(folder) for folder in _LIBRARIES)
    )


def _content(file: str | Path | None) -> str:
    """A notebook's cells have no file."""
    with suppress(OSError):
        return hashlib.sha256(Path(file or "").read_bytes()).hexdigest()
    return ""
