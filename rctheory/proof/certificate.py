"""A proof as a file: its inputs, its cover and its claims."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rctheory import systems
from rctheory.atomic import atomic_write
from rctheory.proof.atlas import Boxes, charts
from rctheory.proof.defects import Defect
from rctheory.reservoirs import LinearReservoir
from rctheory.theory.synchronization import Synchronization
from rctheory.validation import MAX_FILE_BYTES, Array, positive_number, real_array, whole_number

FORMAT, VERSION = "rctheory-certificate", 1
PARTS = ("immersion", "injectivity")
# Far from the middle of a chart, a box could not be shown as a point with a small radius.
_FARTHEST = 8


class RejectedCertificate(ValueError):
    """The certificate is damaged, or does not prove what it claims."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the certificate is rejected: {reason}")


@dataclass(frozen=True, eq=False)
class Certificate:
    """All that ``recheck`` needs to repeat a proof without searching."""

    f: Synchronization
    whitening: Array
    splits: list[int]
    """For each cell, breadth first, the axes along which it is halved as a bit mask; 0 for a leaf."""
    claims: Mapping[str, float | Defect]
    """For each part that is proved, its lower bound or its defect."""

    def __repr__(self) -> str:
        return f"<Certificate for {self.f.system.name}, {self.splits.count(0):,} cells>"

    def to_dict(self) -> dict[str, Any]:
        content = {
            "format": FORMAT,
            "version": VERSION,
            "system": self.f.system.to_dict(),
            "observation": self.f.observation.to_dict(),
            "A": self.f.reservoir.dense_A.tolist(),
            "C": self.f.reservoir.C.tolist(),
            "claims": {part: _stored_claim(claim) for part, claim in self.claims.items()},
            "whitening": self.whitening.tolist(),
            "cover": list(self.splits),
        }
        return content | {"sha256": digest(content)}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate as JSON."""
        with atomic_write(path) as file:
            file.write(json.dumps(self.to_dict(), separators=(",", ":"), allow_nan=False).encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Certificate:
        """Read a saved certificate. This checks its form; only ``recheck`` checks its claims."""
        whole_number(f"the size of {path}", Path(path).stat().st_size, least=0, most=MAX_FILE_BYTES)
        try:
            return cls.from_dict(json.loads(Path(path).read_bytes()))
        except RejectedCertificate:
            raise
        except (ValueError, RecursionError) as error:
            raise RejectedCertificate(f"{path} is not valid JSON: {error}") from None

    @classmethod
    def from_dict(cls, data: Any) -> Certificate:
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise RejectedCertificate("it was not written by rctheory prove")
        if data.get("version") != VERSION:
            raise RejectedCertificate(
                f"its version is {data.get('version')!r}, and this rctheory reads {VERSION}"
            )
        if data.get("sha256") != digest(data):
            raise RejectedCertificate("its content was altered, since it does not match its checksum")
        try:
            # A proof does not use periodic orbits, so none are searched for.
            system = systems.from_dict({**data["system"], "max_period": 0})
            reservoir = LinearReservoir(data["A"], data["C"])
            f = Synchronization(system, systems.observation_from_dict(data["observation"]), reservoir)
            claims = {part: _read_claim(part, claim) for part, claim in data["claims"].items()}
            return cls(f, real_array("whitening", data["whitening"], ndim=2), list(data["cover"]), claims)
        except (KeyError, TypeError, AttributeError, ArithmeticError) as error:
            raise RejectedCertificate(f"it is malformed: {error!r}") from None
        except ValueError as error:
            raise RejectedCertificate(str(error)) from None

    def validate(self) -> None:
        """Refuse whatever the argument for soundness takes for granted."""
        q, size = self.f.system.dimension, self.f.reservoir.size
        if not self.claims or not set(self.claims) <= set(PARTS):
            raise RejectedCertificate(f"it must make a claim about {' or '.join(PARTS)}, and nothing else")
        if self.whitening.shape[1] != size or not 1 <= len(self.whitening) <= 16:
            raise RejectedCertificate(f"its whitening matrix must have {size} columns and 1 to 16 rows")
        if not all(type(mask) is int and 0 <= mask < 2**q for mask in self.splits):
            raise RejectedCertificate(f"its cover must be a list of whole numbers from 0 to {2**q - 1}")
        for part, claim in self.claims.items():
            if isinstance(claim, Defect) and not _well_formed(claim, part, self.f):
                raise RejectedCertificate(
                    f"its boxes for {part} do not lie in the charts of {self.f.system.name}"
                )


def digest(content: Mapping[str, Any]) -> str:
    """The checksum of everything but the checksum, whatever the spacing and the order of keys in the file."""
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()


def _stored_claim(claim: float | Defect) -> dict[str, Any]:
    if not isinstance(claim, Defect):
        return {"outcome": "holds", "bound": claim}
    arrays = vars(claim.boxes) | ({} if claim.direction is None else {"direction": claim.direction})
    return {"outcome": "fails"} | {name: array.tolist() for name, array in arrays.items()}


def _read_claim(part: str, claim: Mapping[str, Any]) -> float | Defect:
    if claim["outcome"] == "holds":
        return 0.0 if claim["bound"] == 0 else positive_number("bound", claim["bound"])
    boxes = Boxes(*(real_array(name, claim[name]) for name in ("poles", "centres", "halves")))
    return Defect(
        boxes, real_array("direction", claim["direction"]) if part == "immersion" else None, proved=True
    )


def _well_formed(defect: Defect, part: str, f: Synchronization) -> bool:
    boxes, q, count = defect.boxes, f.system.dimension, 1 + PARTS.index(part)
    direction = () if defect.direction is None else defect.direction.shape
    shapes = boxes.poles.shape, boxes.centres.shape, boxes.halves.shape, direction
    return (
        shapes == ((count,), (count, q), (count, q), (q,) if count == 1 else ())
        and bool(np.isin(boxes.poles, charts(f.system.manifold).poles).all())
        and bool((boxes.halves > 0).all() and (abs(boxes.centres) + boxes.halves < _FARTHEST).all())
    )
