"""What every certificate shares: a file with a format, a version, a kind and a checksum."""

from __future__ import annotations

import hashlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from rctheory.atomic import atomic_write
from rctheory.outputs import require_own
from rctheory.proof.budget import Budget
from rctheory.validation import MAX_FILE_BYTES, whole_number

if TYPE_CHECKING:
    from rctheory.proof.result import Proof
    from rctheory.theory.synchronization import Synchronization

FORMAT, VERSION = "rctheory-certificate", 2
_KINDS: dict[str, type[Certificate]] = {}


class RejectedCertificate(ValueError):
    """The certificate is damaged, or does not prove what it claims."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the certificate is rejected: {reason}")


class Certificate(ABC):
    """All that ``recheck`` needs to repeat a proof without searching. Each kind of proof has a subclass.

    >>> import rctheory as rc
    >>> wave = rc.TrigObservation([[1]], [1.0], [0.0])
    >>> f = rc.Synchronization(rc.systems.get("rotation"), wave, rc.LinearReservoir.takens(2))
    >>> Certificate.from_dict(rc.prove_embedding(f).certificate.to_dict()).kind
    'embedding'
    """

    kind: ClassVar[str]
    f: Synchronization
    """The inputs that the certificate is about."""

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            _KINDS[cls.kind] = cls

    @abstractmethod
    def content(self) -> dict[str, Any]:
        """The keys of this kind, as plain data."""

    @classmethod
    @abstractmethod
    def from_content(cls, data: Mapping[str, Any]) -> Certificate:
        """The inverse of ``content``. Whatever it raises on malformed data becomes a rejection."""

    @abstractmethod
    def replay(self, budget: Budget) -> Proof:
        """Prove every claim again, or raise ``RejectedCertificate``. Undecided if the budget runs out."""

    def to_dict(self) -> dict[str, Any]:
        """The content of the file."""
        data = {"format": FORMAT, "version": VERSION, "kind": self.kind} | self.content()
        return data | {"sha256": digest(data)}

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the certificate as JSON. Only with ``force`` does it replace a file of another kind."""
        require_own(FORMAT, [Path(path)], force=force)
        with atomic_write(path) as file:
            file.write(json.dumps(self.to_dict(), separators=(",", ":"), allow_nan=False).encode())

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Certificate:
        """Read a saved certificate of any kind. This checks its form; only ``recheck`` checks its claims."""
        whole_number(f"the size of {path}", Path(path).stat().st_size, least=0, most=MAX_FILE_BYTES)
        try:
            return Certificate.from_dict(json.loads(Path(path).read_bytes()))
        except RejectedCertificate:
            raise
        except (ValueError, RecursionError) as error:
            raise RejectedCertificate(f"{path} is not valid JSON: {error}") from None

    @staticmethod
    def from_dict(data: Any) -> Certificate:
        """The inverse of ``to_dict``."""
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise RejectedCertificate("it was not written by rctheory prove")
        if (version := data.get("version")) not in (1, VERSION):
            raise RejectedCertificate(f"its version is {version!r}, and this rctheory reads 1 and {VERSION}")
        if data.get("sha256") != digest(data):
            raise RejectedCertificate("its content was altered, since it does not match its checksum")
        kind = "embedding" if version == 1 else data.get("kind")
        if not isinstance(kind, str) or kind not in _KINDS:
            raise RejectedCertificate(f"its kind is {kind!r:.60}, and not one of {', '.join(_KINDS)}")
        try:
            return _KINDS[kind].from_content(data)
        except RejectedCertificate:
            raise
        except (LookupError, TypeError, AttributeError, ArithmeticError) as error:
            raise RejectedCertificate(f"it is malformed: {error!r}") from None
        except ValueError as error:
            raise RejectedCertificate(str(error)) from None


def digest(content: Mapping[str, Any]) -> str:
    """The checksum of everything but the checksum, whatever the spacing and the order of keys in the file."""
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()
