"""The layout of the diagram that shows which claims rest on which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

WIDTH, ROW_HEIGHT = 440, 54


def layout(claims: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Each claim one row below the deepest that it rests on. Claims come in an order that allows it."""
    depths: dict[str, int] = {}
    for claim in claims:
        depths[claim["id"]] = 1 + max(
            (depths[name] for name in claim["depends_on"] if name in depths), default=-1
        )
    # A claim that is first needed much later moves down to there, which keeps the arrows short.
    for claim in reversed(claims):
        users = [depths[other["id"]] for other in claims if claim["id"] in other["depends_on"]]
        depths[claim["id"]] = min(users, default=depths[claim["id"]] + 1) - 1
    rows = defaultdict(list)
    for claim in claims:
        rows[depths[claim["id"]]].append(claim)
    nodes = {
        claim["id"]: {"claim": claim, "x": 78 + 142 * column, "y": 20 + ROW_HEIGHT * depth}
        for depth, row in rows.items()
        for column, claim in enumerate(row)
    }
    # An arrow that follows from two others is left out.
    edges = [
        (nodes[name], nodes[claim["id"]])
        for claim in claims
        for name in claim["depends_on"]
        if name in nodes
        and not any(name in other["depends_on"] for other in claims if other["id"] in claim["depends_on"])
    ]
    return {
        "nodes": list(nodes.values()),
        "edges": edges,
        "width": WIDTH,
        "height": ROW_HEIGHT * len(rows) - 12,
    }
