"""Matrices in the formats of NumPy, SciPy, MATLAB and Matrix Market. Sizes are checked before loading."""

import io
import math
import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from rctheory.files.matrix_names import part_named
from rctheory.files.sheet import read_text
from rctheory.validation import MAX_SIZE

Contents = dict[str, Callable[[], Any]]
"""A function to load each array of a file, by name. A file of one nameless array uses the name ""."""
_SPARSE_PARTS = ("data", "indices", "indptr", "shape", "format")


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
    if b"%%matrixmarket" in start.replace(b"\0", b"").lower():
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


def _check_npy(file: IO[bytes], kinds: str) -> None:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise _RefusedError(
            "it holds pickled objects, which are not read: save a sparse A as A_data, A_indices, A_indptr and "
            "A_shape, or in a file of its own with scipy.sparse.save_npz"
        )
    if dtype.kind not in kinds or dtype.itemsize > 128:
        raise _RefusedError(f"it holds an array of {dtype}, not of numbers")
    _check_size(shape)
    file.seek(0)


def _load_npy(path: Path | zipfile.Path, kinds: str = "biufc") -> Any:
    with path.open("rb") as file:
        _check_npy(file, kinds)
        return np.lib.format.read_array(file, allow_pickle=False)


def _npz_contents(path: Path) -> Contents:
    with zipfile.ZipFile(path) as archive:
        names = [member.removesuffix(".npy") for member in archive.namelist() if member.endswith(".npy")]
    if not names:
        raise _RefusedError("it is a zip file with no NumPy arrays: save it as .npz, .xlsx or CSV")

    def load(name: str) -> Any:
        is_text = name.endswith("format") or part_named(name) == "activation"
        with zipfile.ZipFile(path) as archive:
            return _load_npy(zipfile.Path(archive, f"{name}.npy"), "SU" if is_text else "biufc")

    def load_parts(prefix: str) -> Any:
        form = load(f"{prefix}format").astype(str).item() if f"{prefix}format" in names else "csr"
        if form not in ("csr", "csc"):
            raise _RefusedError(f"its sparse matrix has the format {form!r}: save the parts of A.tocsr()")
        _check_size(shape := tuple(load(f"{prefix}shape").tolist()))
        parts = tuple(load(prefix + part) for part in _SPARSE_PARTS[:3])
        return (sparse.csr_array if form == "csr" else sparse.csc_array)(parts, shape=shape)

    if {"format", "shape", "data"} <= set(names) and not any(map(part_named, names)):
        for name in names:
            load(name)
        return {"": _guarded(sparse.load_npz, path)}
    contents = {name: _guarded(load, name) for name in names}
    for prefix in [name.removesuffix("indptr") for name in names if name.endswith("indptr")]:
        contents = {
            name: each
            for name, each in contents.items()
            if name not in [prefix + part for part in _SPARSE_PARTS]
        }
        source = "its format" if f"{prefix}format" in names else "CSR"
        contents[f"{prefix.rstrip('_.') or 'A'} (sparse parts, as {source})"] = _guarded(load_parts, prefix)
    return contents


def _mat_contents(path: Path) -> Contents:
    from scipy.io import whosmat

    load = partial(_guarded, _load_variable, path)
    return {name: load(name, shape, kind) for name, shape, kind in whosmat(path, appendmat=False)}


def _load_variable(path: Path, name: str, shape: tuple[int, ...], kind: str) -> Any:
    from scipy.io import loadmat

    kinds = (
        ("char",)
        if part_named(name) == "activation"
        else ("double", "single", "int", "uint", "logical", "sparse")
    )
    if not kind.startswith(kinds):
        raise _RefusedError(
            f"{name} is a MATLAB {kind}, not a matrix: save A and C as variables of their own"
        )
    _check_size(shape)
    return loadmat(path, appendmat=False, variable_names=[name], spmatrix=False)[name]


def _load_matrix_market(path: Path) -> Any:
    from scipy.io import mminfo, mmread

    # SciPy stops without a word at the first character of a number that it does not know.
    banner, *lines = read_text(path).strip().split("\n")
    size, *lines = [line for line in lines if line.strip() and not line.lstrip().startswith("%")]
    body = re.sub("[dD]", "e", "\n".join(lines))
    text = f"%%MatrixMarket{banner[14:].lower()}\n{size}\n{body}\n".encode()
    rows, columns, entries, layout, field, _ = mminfo(io.BytesIO(text))
    _check_size((rows, columns))
    _check_size((entries,))
    places = 2 * (layout == "coordinate")
    kinds = ["int64"] * places + {"pattern": [], "integer": ["int64"], "complex": ["f8"] * 2}.get(
        field, ["f8"]
    )
    if lines:
        np.loadtxt(io.StringIO(body), [("", kind) for kind in kinds], comments=None)
    return mmread(io.BytesIO(text), spmatrix=False)
