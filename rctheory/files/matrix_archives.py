"""Matrices in the formats of NumPy, SciPy, MATLAB and Matrix Market. Sizes are checked before loading."""

import math
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from rctheory.validation import MAX_SIZE

Contents = dict[str, Callable[[], Any]]
"""A function to load each array of a file, by name. A file of one nameless array uses the name ""."""


def archive_contents(path: Path) -> Contents | None:
    """The arrays in a file, or None if it has none of these formats. The file's suffix need not be right."""
    with path.open("rb") as file:
        start = file.read(32)
    if start.startswith(b"\x93NUMPY"):
        return {"": _guarded(_load_npy, path)}
    if start.startswith(b"PK"):
        return _guarded(_npz_contents, path)()
    if start.startswith((b"MATLAB 7.3", b"\x89HDF")):
        raise ValueError("HDF5 files cannot be read: save it as .npz, or in MATLAB with save(..., '-v7')")
    if start.startswith(b"MATLAB 5") or (path.suffix.lower() == ".mat" and b"\0" in start[:4]):
        return _guarded(_mat_contents, path)()
    if start.startswith(b"%%MatrixMarket"):
        return {"": _guarded(_load_matrix_market, path)}
    if start.startswith(b"\x80"):
        raise ValueError("pickles can run code, so they are not read: use numpy.savez(file, A=A, C=C)")
    return None


def _guarded(load: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    def guarded() -> Any:
        try:
            loaded = load(*arguments)
            if hasattr(loaded, "check_format"):
                loaded.check_format(full_check=True)
        except _RefusedError:
            raise
        # The libraries meet a damaged file with a dozen kinds of exception.
        except Exception as error:
            raise ValueError(f"the file is damaged or cut short ({error})") from None
        return loaded

    return guarded


class _RefusedError(ValueError):
    """A sound file that holds something we do not read."""


def _check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_SIZE * (MAX_SIZE + 1):
        raise _RefusedError(f"an array of shape {shape} is past the limit of N = {MAX_SIZE:,}")


def _check_npy(file: IO[bytes], kinds: str = "biufc") -> None:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise _RefusedError(
            "it holds pickled objects, which are not read: save a sparse A as A.toarray(), or in a file of "
            "its own with scipy.sparse.save_npz"
        )
    if dtype.kind not in kinds or dtype.itemsize > 32:
        raise _RefusedError(f"it holds an array of {dtype}, not of numbers")
    _check_size(shape)
    file.seek(0)


def _read_npy(file: IO[bytes]) -> Any:
    _check_npy(file)
    return np.lib.format.read_array(file, allow_pickle=False)


def _load_npy(path: Path) -> Any:
    with path.open("rb") as file:
        return _read_npy(file)


def _load_member(path: Path, member: str) -> Any:
    with zipfile.ZipFile(path) as archive, archive.open(member) as file:
        return _read_npy(file)


def _npz_contents(path: Path) -> Contents:
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.namelist() if member.endswith(".npy")]
        if {"format.npy", "shape.npy", "data.npy"} <= set(members):
            for member in members:
                with archive.open(member) as file:
                    _check_npy(file, "biufcSU")
            return {"": _guarded(sparse.load_npz, path)}
    if not members:
        raise _RefusedError("it is a zip file or a spreadsheet with no NumPy arrays: save it as CSV")
    return {member.removesuffix(".npy"): _guarded(_load_member, path, member) for member in members}


def _mat_contents(path: Path) -> Contents:
    from scipy.io import whosmat

    load = partial(_guarded, _load_variable, path)
    return {name: load(name, shape, kind) for name, shape, kind in whosmat(path, appendmat=False)}


def _load_variable(path: Path, name: str, shape: tuple[int, ...], kind: str) -> Any:
    from scipy.io import loadmat

    if not kind.startswith(("double", "single", "int", "uint", "logical", "sparse")):
        raise _RefusedError(
            f"{name} is a MATLAB {kind}, not a matrix: save A and C as variables of their own"
        )
    _check_size(shape)
    return loadmat(path, appendmat=False, variable_names=[name], spmatrix=False)[name]


def _load_matrix_market(path: Path) -> Any:
    from scipy.io import mminfo, mmread

    rows, columns, entries, *_ = mminfo(path)
    _check_size((rows, columns))
    _check_size((entries,))
    return mmread(path, spmatrix=False)
