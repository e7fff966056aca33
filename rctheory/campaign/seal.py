"""Checksums that show whether stored JSON was edited or damaged. They do not stop a forger."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def sealed(content: Mapping[str, Any]) -> dict[str, Any]:
    """``content`` with the checksum of its other keys, whatever their order and spacing."""
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return rest | {"sha256": digest(rest)}


def is_intact(content: Mapping[str, Any]) -> bool:
    return content.get("sha256") == sealed(content)["sha256"]
