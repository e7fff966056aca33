"""An output replaces only an earlier output of its own kind.

A kind is the name of a format, such as "rctheory-forecast". JSON and model files name their own. Pictures and
pages get a stamp, in a comment, with the kind and a digest, so that an edited one is no longer replaced. CSV has
no comments, so its digest goes into the stamps of the pictures written with it.
"""

import hashlib
import itertools
import json
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from rctheory.atomic import write_together

_STAMP = re.compile(rb"(rctheory-[a-z-]+) ([0-9a-f]{16}) ([0-9a-f]{16})")
_AFTER_STAMP = re.compile(rb" -->\s*|\0;|.{4}\0\0\0\0IEND.{4}|\nstartxref\n\d+\n%%EOF\n", re.DOTALL)
_NO_TABLE = b"0" * 16
_STAMPED = (".png", ".gif", ".pdf", ".svg", ".html", ".md")
_LARGEST = 2**28


def _png_of(*sizes: tuple[int, int]) -> bytes:
    either = b"|".join(re.escape(struct.pack(">II", *size)) for size in sizes)
    return rb"\A.PNG.{8}IHDR(%b).{17}Software\0Matplotlib" % either


# Release 0.1.0 stamped nothing. Its files are known by their first lines, or by the sizes that it drew at.
_UNSTAMPED = {
    "rctheory-forecast": [rb"\Astep,(time,)?forecast,lower,upper\n1,", _png_of((2000, 680))],
    "rctheory-embedding": [
        rb"\Asample,(time,)?x1(,x\d+)*\n",
        _png_of((1600, 819), (1600, 820), (1480, 600)),
        rb"\AGIF89a\xf4\x01\xf4\x01",
    ],
    "rctheory-results": [
        rb"<title>Reservoir embedding theorems: verification report</title>",
        rb"\A# Does a random reservoir embed the system that drives it\?",
        rb'(width="|/MediaBox \[ 0 0 )(266\.4|532\.8|799\.2)(pt" height="| )'
        rb"(201\.6|403\.2|604\.8|806\.4|1008).*Matplotlib",
        _png_of(*itertools.product((740, 1480, 2220), range(560, 2801, 560))),
    ],
}


def require_own(kind: str, paths: Iterable[str | os.PathLike[str] | None], *, force: bool = False) -> None:
    """Refuse if one of these files, which are written together, holds anything but an output of this kind.

    >>> require_own("rctheory-certificate", [__file__])
    Traceback (most recent call last):
    ValueError: ...outputs.py exists, and is not an unchanged rctheory certificate file...
    """
    if force:
        return
    present = [path for path in map(Path, filter(None, paths)) if path.is_file() and path.stat().st_size]
    tables = {path: _stamped_table(path, kind) for path in present}
    own = {path for path in present if tables[path] or _named_format(path) == kind}
    early = {path for path in present if path not in own and _is_unstamped_output(path, kind)}
    # Beside a stamped file, one that has no stamp has lost it to an edit.
    early = set() if any(tables.values()) else early
    for path in present:
        if path.suffix.lower() == ".csv" and path not in own:
            with path.open("rb") as file:
                digest = _digest(iter(partial(file.read, 2**20), b""))
            is_own = digest in tables.values() or (path in early and len(early) > 1)
        else:
            is_own = path in own or (path in early and len(own | early) > 1)
        if not is_own:
            raise ValueError(
                f"{path} exists, and is not an unchanged {kind.replace('-', ' ')} file: choose another output, "
                "or replace it with --force (in Python, force=True)"
            )


def write_outputs(
    kind: str, contents: Mapping[Path, bytes | Iterable[bytes]], *, force: bool = False
) -> None:
    """Write the files of one result, all or none, so that `require_own` knows them next time.

    There may be one CSV file among them, which can come in pieces and needs a picture beside it.
    """
    require_own(kind, contents, force=force)
    table = hashlib.sha256()
    has_table = any(path.suffix.lower() == ".csv" for path in contents)

    def pieces(path: Path, content: bytes | Iterable[bytes]) -> Iterator[bytes]:
        for piece in [content] if isinstance(content, bytes) else content:
            if path.suffix.lower() == ".csv":
                table.update(piece.replace(b"\r", b""))
            elif path.suffix.lower() in _STAMPED:
                digest = table.hexdigest()[:16].encode() if has_table else _stamped_table(path, kind)
                piece = _stamped(piece, kind, digest or _NO_TABLE)
            yield piece

    table_first = sorted(contents, key=lambda path: path.suffix.lower() != ".csv")
    write_together({path: pieces(path, contents[path]) for path in table_first})


def _digest(pieces: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for piece in pieces:
        # Git may change the line ends of a page or a table.
        digest.update(piece.replace(b"\r", b""))
    return digest.hexdigest()[:16].encode()


def _stamped(content: bytes, kind: str, table: bytes) -> bytes:
    length = len(kind) + 34

    def stamp(before: bytes) -> bytes:
        return before + b" ".join([kind.encode(), _digest([before]), table])

    if content.startswith(b"\x89PNG"):
        body = stamp(content[:-12] + struct.pack(">I", length + 8) + b"tEXtComment\0")
        return body + struct.pack(">I", zlib.crc32(body[-length - 12 :])) + content[-12:]
    if content.startswith(b"GIF"):
        return stamp(content[:-1] + bytes([0x21, 0xFE, length])) + b"\0;"
    if content.startswith(b"%PDF"):
        body, keyword, rest = content.rpartition(b"\nstartxref")
        return stamp(body + b"\n% ") + keyword + rest
    return stamp(content + b"\n<!-- ") + b" -->\n"


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096 if path.suffix.lower() == ".csv" else _LARGEST)


def _stamped_table(path: Path, kind: str) -> bytes | None:
    """The digest of the table in a file's stamp, if the file is of this kind and unchanged."""
    content = _content(path) if path.is_file() else b""
    stamp = _STAMP.search(content, max(len(content) - 200, 0))
    if stamp and _AFTER_STAMP.fullmatch(content, stamp.end()):
        return (
            stamp[3] if (stamp[1], stamp[2]) == (kind.encode(), _digest([content[: stamp.start()]])) else None
        )
    return None


def _named_format(path: Path) -> object:
    try:
        if not zipfile.is_zipfile(path):
            return json.loads(_content(path))["format"]
        import numpy as np

        with np.load(path, allow_pickle=False) as arrays:
            return json.loads(str(arrays["header"]))["format"]
    except (ValueError, LookupError, TypeError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error):
        return None


def _is_unstamped_output(path: Path, kind: str) -> bool:
    content = _content(path)
    marks = _UNSTAMPED.get(kind, [])
    return any(re.search(mark, content, re.DOTALL) for mark in marks) and not _STAMP.search(content)
