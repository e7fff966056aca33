"""What people call the parts of a reservoir."""

import re
from collections.abc import Iterable

_NAMES = {
    "A": "a w wr wres wrec wrecurrent whh weighthh internalweights recurrentweights arr0",
    "C": "c b u win wi winput wih wxh weightih input inputs inputweights inputmask arr1",
    "bias": "bias biases wbias wb bres bin brec bh zeta",
    "leak": "lr leak leakrate leakrates leakingrate leakage alpha",
    "radius": "sr spectralradius radius specrad",
    "activation": "activation activationfunction activationfn act nonlinearity",
}
_PARTS = {name: part for part, names in _NAMES.items() for name in names.split()}
_MAY_MATTER = re.compile(
    r"feedback|fb|wback|^(?!.*out).*(bias|leak|offset|shift|theta|thresh|scal(e|ing)|decay|mask|activ)"
    r"|^(tau|gain|g|gamma|factor|rate|e|wf|b(\d|[ihx]{1,2}|vec)|arr\d+)$"
)


def plain_name(label: str) -> str:
    """A name or label without case, punctuation or the words around it.

    >>> [plain_name(label) for label in ("W_in", "Matrix A (3x3):", "input vector C =", "input")]
    ['win', 'a', 'c', 'input']
    """
    bare = re.sub(r"\(.*\)|\b(matrix|vector|name)\b|[^\w']|_", "", label.lower())
    return bare if bare in _PARTS else re.sub(r"^(state|input|reservoir)(?=(a|b|c|w|win)$)", "", bare)


def part_named(label: str) -> str | None:
    """ "A", "C", "bias", "leak", "radius" or "activation", if the label is a name for one of them."""
    return _PARTS.get(plain_name(label))


def may_matter(label: str) -> bool:
    """Whether an array of this name could change the reservoir's update."""
    return bool(_MAY_MATTER.search(plain_name(label)))


def assign_parts(names: Iterable[str]) -> dict[str, str]:
    """The name of the array for each part. An array that could be a part, but is not used, is refused.

    >>> assign_parts(["W", "U", "b", "a", "Wout"])
    {'A': 'W', 'C': 'U', 'bias': 'b', 'leak': 'a'}
    """
    names = list(names)
    found = {part: [name for name in names if part_named(name) == part] for part in _NAMES}
    if len(found["A"]) > 1 and "a" in found["A"]:
        found["A"].remove("a")
        found["leak"].append("a")
    is_control = "a" in map(plain_name, found["A"])
    inputs = {name: plain_name(name) for name in found["C"]}
    # Beside other input weights, "u" and "inputs" are the signal, and b is the bias.
    signals = [name for name in inputs if inputs[name] in ("u", "input", "inputs")]
    weights = [name for name in inputs if name not in signals and (inputs[name] != "b" or is_control)]
    found["C"] = weights or signals
    if {"b", "c"} <= set(inputs.values()):
        raise ValueError(
            "it holds B beside C, which are the input and the output of a state-space model, or else a bias and "
            'the input: save the input as C, and a bias as "bias"'
        )
    if not is_control or len(weights) > 1:
        found["bias"] += [name for name in inputs if inputs[name] == "b"]
        found["C"] = [name for name in found["C"] if inputs[name] != "b"]
    for part, candidates in found.items():
        if len(candidates) > 1:
            raise ValueError(
                f"it holds both {candidates[0]} and {candidates[1]}, and either could be {part}: keep one"
            )
    for name in names:
        if not part_named(name) and may_matter(name):
            raise ValueError(
                f'{name} may be part of the reservoir, but has no place in it: remove it, or call it "bias" or "leak"'
            )
    return {part: candidates[0] for part, candidates in found.items() if candidates}
