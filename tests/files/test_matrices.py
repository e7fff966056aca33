"""One reservoir, saved in the ways people save it."""

import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse

from rctheory.files.matrices import read_reservoir

A = np.array([[0.5, -0.25, 0], [1, 0.125, 2.5], [0, -3, 0.75]])
C = np.array([1.5, 0, -2])
BESIDE, BELOW = np.column_stack([A, C]), np.vstack([A, C])


def text(array, separator=",", spell="{:g}".format):
    return "".join(separator.join(map(spell, row)) + "\n" for row in np.atleast_2d(array))


def write(folder, content, name="reservoir.txt"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def saved(save, *arguments, **arrays):
    file = io.BytesIO()
    save(file, *arguments, **arrays)
    return file.getvalue()


def assert_is_ours(reservoir):
    assert reservoir.dense_A.tolist() == A.tolist()
    assert reservoir.C.tolist() == C.tolist()


def fortran(number):
    return f"{number:11.3E}".replace("E", "D")


def workbook(**sheets):
    with pd.ExcelWriter(file := io.BytesIO()) as writer:
        for name, array in sheets.items():
            pd.DataFrame(array).to_excel(writer, sheet_name=name, header=False, index=False)
    return file.getvalue()


CSR, CSR_PARTS = sparse.csr_array(A), ("data", "indices", "indptr", "shape")
FRAME = pd.DataFrame(BESIDE)
GOOD = {
    "npz": saved(np.savez, A=A, C=C),
    "npz in lower case": saved(np.savez_compressed, c=C[:, None], a=A),
    "npz beside a signal": saved(np.savez, W=A, W_in=C[:, None], u=np.ones(9), Wout=C, note="text"),
    "npz with sparse parts": saved(np.savez, Win=C, **{f"W_{key}": getattr(CSR, key) for key in CSR_PARTS}),
    "npz with bare sparse parts": saved(np.savez, C=C, **{key: getattr(CSR, key) for key in CSR_PARTS}),
    "workbook": workbook(Sheet1=BESIDE),
    "workbook of two sheets": workbook(Win=C[:, None], W=A, notes=np.ones((1, 1))),
    "matrix market from Fortran": "\ufeff%%MatrixMarket matrix array real general\n3 4\n"
    + text(BESIDE.T.reshape(-1, 1), "", fortran),
    "percent": text(BESIDE, spell="{:.1%}".format),
    "input as the first column": "input,x1,x2,x3\n" + text(np.column_stack([C, A])),
    "octave": f"# name: C\n# type: matrix\n{text(C, ' ')}\n# name: A\n# rows: 3\n{text(A, ' ')}",
    "npz from control": saved(np.savez, A=A.astype(np.float32), B=C),
    "npz without names": saved(np.savez, A, C),
    "npz with a pickle that is not needed": saved(np.savez, A=A, C=C, extra=np.array([{}])),
    "sparse npz": saved(sparse.save_npz, sparse.coo_array(BESIDE)),
    "npy beside": saved(np.save, np.asfortranarray(BESIDE)),
    "npy below": saved(np.save, BELOW.astype(">f8")),
    "mat": saved(scipy.io.savemat, {"A": A, "C": C}),
    "sparse mat": saved(scipy.io.savemat, {"W": sparse.csc_array(A), "Win": sparse.csc_array(C[:, None])}),
    "matrix market": saved(scipy.io.mmwrite, sparse.coo_array(BESIDE)),
    "commas": text(BESIDE),
    "last row": text(BELOW, "\t"),
    "savetxt": saved(np.savetxt, BESIDE, header="a1 a2 a3 c"),
    "decimal commas": text(BESIDE, ";").replace(".", ","),
    "windows": b"\xef\xbb\xbf" + text(BESIDE).replace("\n", "\r\n").encode(),
    "titles": f"Reservoir 7\nN = 3\n\nx y z C\n{text(BESIDE, ' ')}\nmade in 2024\n",
    "blank rows": text(BESIDE).replace("\n", "\n\n"),
    "margin and spacer": "".join(f",{text(row).strip()},,{c}\n" for row, c in zip(A, C, strict=True)),
    "blocks": f"{text(A)}\n{text(C)}",
    "column block": f"{text(A)}\n{text(C[:, None])}",
    "column block first": f"{text(C[:, None])}\n{text(A)}",
    "labels": f"A =\n{text(A, ' ')}C =\n{text(C, ' ')}",
    "labels with C first": f"Input vector C:\n{text(C)}\nMatrix A (3x3):\n{text(A)}",
    "comments with C first": f"# Win\n{text(C)}# W\n{text(A)}",
    "labels in the rows": f"C = {text(C, ' ')}A = {text(A, ' ')}",
    "C as the first column": "C,x,y,z\n" + text(np.column_stack([C, A])),
    "numbered columns in another order": "a3,C,a1,a2\n" + text(BESIDE[:, [2, 3, 0, 1]]),
    "C as the first row": pd.DataFrame(np.vstack([C, A]), index=["C", "x", "y", "z"]).to_csv(),
    "pandas": FRAME.to_csv(),
    "pandas below": pd.DataFrame(BELOW).to_csv(),
    "pandas without index": FRAME.to_csv(index=False),
    "pandas without header": FRAME.to_csv(header=False),
    "pandas with a named index": FRAME.to_csv(index_label="index"),
    "pandas with a column C": pd.DataFrame(A).assign(C=C).to_csv(),
    "pandas with a column C and no index": pd.DataFrame(A).assign(C=C).to_csv(index=False),
    "pandas with names": pd.DataFrame(BESIDE, list("xyz"), list("ABCD")).to_csv(),
    "pandas twice": pd.DataFrame(A).to_csv() + "\n" + pd.DataFrame(C).to_csv(),
    "pandas printed": FRAME.to_string(),
    "R printed": "[,1] [,2] [,3] [,4]\n"
    + "".join(f"[{k},] {text(row, ' ')}" for k, row in enumerate(BESIDE, 1)),
    "npz with a readout": saved(np.savez, W=A, Win=C, W_out=C, bias_out=1.0),
    "R": pd.DataFrame(BESIDE, [1, 2, 3], ["V1", "V2", "V3", "V4"]).to_csv(quoting=2),
    "fortran": "".join(text(row[:2], "", fortran) + text(row[2:], "", fortran) for row in A)
    + text(C[:, None], "", fortran),
}


@pytest.mark.parametrize("form", GOOD)
def test_one_file(tmp_path, form):
    assert_is_ours(read_reservoir(write(tmp_path, GOOD[form])))


A_FILES = [text(A), saved(np.save, A), saved(sparse.save_npz, sparse.csr_array(A)), GOOD["npz"]]
A_FILES += [pd.DataFrame(A).to_csv(), pd.DataFrame(A).to_csv(index=False), saved(scipy.io.savemat, {"M": A})]
C_FILES = [text(C), text(C[:, None]), saved(np.save, C), text(C[:, None]).replace(".", ",")]
C_FILES += [pd.Series(C).to_csv(), pd.Series(C).to_csv(index=False), "C\n" + text(C[:, None])]


@pytest.mark.parametrize("index", range(len(A_FILES)))
def test_two_files(tmp_path, index):
    assert_is_ours(read_reservoir(write(tmp_path, A_FILES[index], "a"), write(tmp_path, C_FILES[index], "c")))


@pytest.mark.parametrize(
    ("content", "A", "C"),
    [
        ("0.5 2", [[0.5]], [2]),
        ("0.5\n2", [[0.5]], [2]),
        ("0 1\n-0.5 0.25\n0 1", [[0, 1], [-0.5, 0.25]], [0, 1]),
        ("0 0.5 1\n1 0.25 0", [[0, 0.5], [1, 0.25]], [1, 0]),
        ("1 2 3\n4 5 6\n7 8 9\n1 0 0", [[1, 2, 3], [4, 5, 6], [7, 8, 9]], [1, 0, 0]),
        ("0 0 0 0.5\n1 0 0 0\n0 1 0 0", np.eye(3, k=-1).tolist(), [0.5, 0, 0]),
    ],
)
def test_entries_that_look_like_an_index_stay(tmp_path, content, A, C):
    reservoir = read_reservoir(write(tmp_path, content))
    assert (reservoir.A.tolist(), reservoir.C.tolist()) == (A, C)


@pytest.mark.parametrize("outputs", ["", text(A[:2], " ")])
def test_several_inputs_are_read_or_one_is_chosen(tmp_path, outputs):
    path = write(tmp_path, text(A, " ") + text(np.column_stack([C + 1, C]), " ") + outputs)
    assert_is_ours(read_reservoir(path, input_column=2))
    assert read_reservoir(path).C.tolist() == np.column_stack([C + 1, C]).tolist()
    with pytest.raises(ValueError, match="input_column"):
        read_reservoir(path, input_column=3)


@pytest.mark.parametrize(
    "content",
    [
        saved(np.savez, W=A, Win=C, bias=C / 2, lr=0.25, seed=3),
        saved(np.savez, W=A, U=C, b=C / 2, leaking_rate=[0.25] * 3, activation="tanh"),
        saved(scipy.io.savemat, {"W": CSR, "Win": C, "b": C / 2, "a": 0.25, "activation": "tanh"}),
        f"leak = 0.25\nW:\n{text(A)}Win:\n{text(C)}bias:\n{text(C[:, None] / 2)}",
        "# alpha: 0.25\nbias,x1,x2,x3,input\n" + text(np.column_stack([C / 2, A, C])),
    ],
    ids=["ReservoirPy", "named", "MATLAB", "labels", "header"],
)
def test_a_file_with_a_bias_and_a_leak_is_a_tanh_network(tmp_path, content):
    path, said = write(tmp_path, content), []
    expected = 0.75 * C + 0.25 * np.tanh(A @ C + 2 * C + C / 2)
    np.testing.assert_allclose(read_reservoir(path, tell=said.append).step(C, 2.0), expected)
    assert said[0].startswith("a tanh network")
    linear = read_reservoir(path, activation="identity")
    np.testing.assert_allclose(linear.step(C, 2.0), 0.75 * C + 0.25 * (A @ C + 2.5 * C))


def test_the_line_names_what_was_used_and_what_was_not(tmp_path):
    said = []
    read_reservoir(write(tmp_path, GOOD["npz beside a signal"]), tell=said.append)
    read_reservoir(write(tmp_path, GOOD["titles"]), activation="tanh", tell=said.append)
    assert said[0].startswith("a linear reservoir")
    assert said[0].endswith("N = 3 and 1 input, from W, W_in; left out u, Wout, note")
    assert said[1].startswith("a tanh network with")
    assert said[1].endswith("'Reservoir 7' in line 1, 'N = 3' in line 2, 'made in 2024' in line 9")


def test_a_question_is_answered_by_its_option(tmp_path):
    path = write(tmp_path, "0,1,2\n1,0,0\n0,1,1\n")
    assert read_reservoir(path, numbered="columns").C.tolist() == [0, 1]
    path = write(tmp_path, "0,1,2\n1,0,0\n0,1,1\n7,8,9\n")
    assert read_reservoir(path, numbered="none").C.tolist() == [7, 8, 9]
    path = write(tmp_path, BAD["set input_column to 1 or 3"][0])
    assert [read_reservoir(path, input_column=k).C.tolist() for k in (1, 3)] == [[0.7, 0.9], [0.1, 0.3]]


def test_a_large_sparse_reservoir_stays_sparse(tmp_path):
    ring, ones = sparse.eye_array(10_000, k=1, format="csr") / 2, np.ones((10_000, 1))
    block = sparse.hstack([ring, ones], format="coo")
    for content in (
        saved(scipy.io.mmwrite, block),
        saved(sparse.save_npz, block),
        saved(scipy.io.savemat, {"W": ring, "Win": ones}),
    ):
        assert (ring != read_reservoir(write(tmp_path, content)).A).nnz == 0


def huge_header():
    member = saved(
        np.lib.format.write_array_header_1_0, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("A.npy", member)
    return file.getvalue()


BAD = {
    "no rows of numbers": ["", "just words\n"],
    "but no C": [text(A), saved(np.save, A), pd.DataFrame(A).to_csv(), pd.DataFrame(A).to_csv(index=False)],
    "neither": [text(np.ones((2, 5))), text(np.ones((9, 2)) / 2), saved(np.save, C)],
    "line 2 has 3 numbers": ["1 2 3 4\n1 2 3\n1 2 3 4\n"],
    "line 2, column 2: 'x' is not a finite": ["1,2,3\n4,x,6\n"],
    "line 1, column 1: 'O.5' is not a finite": ["O.5,2,3\n4,5,6\n"],
    "line 2, column 2: a value is missing": ["1,2,3\n4,,6\n"],
    "line 1, column 1: 'nan'": ["nan,2,3\nnan,5,6\n"],
    "line 3, column 1: 'NaN'": ["1,2\n3,4\nNaN,NaN\n"],
    "line 1, column 2: '1e999'": ["1,1e999,3\n4,5,6\n"],
    "line 1, column 1: '0;0;0'": ["0;0;0\n1,0,0\n2,0,0\n"],
    "stands apart": [f"{text(C)}\n{text(A)}"],
    r"A\[0, 0\] is NaN": [saved(np.savez, A=A * np.nan, C=C)],
    "complex": [saved(np.savez, A=A * 1j, C=C)],
    "A must be a square": [saved(np.savez, A=BELOW, C=C)],
    "C must be a vector of 3": [saved(np.savez, A=A, C=C[:2])],
    "no array named C, only A, x": [saved(np.savez, A=A, x=C)],
    "both Win and W_in": [saved(np.savez, W=A, Win=C, W_in=C)],
    "state-space": [saved(scipy.io.savemat, {"A": A, "B": C[:, None], "C": C})],
    "B beside C": [saved(np.savez, a=A, b=C, c=C)],
    "both Win and C": [saved(np.savez, W=A, Win=C, C=C)],
    "may be part of the reservoir": [saved(np.savez, W=A, Win=C, Wfb=C), saved(np.savez, A, C, C)],
    "has no place in it": [saved(np.savez, A=A, B=C, **{name: 2}) for name in ("input_scaling", "b_ih", "E")],
    "setting of the training": [saved(np.savez, W=A, Win=C, alpha=1e-6)],
    "line 1 mentions leak": [
        f"{title}\n{text(BESIDE)}" for title in ("# N=3, leak=0.3", "ESN with leak rate 0.3")
    ],
    "transpose": [f"{label}\n{text(A.T)}C =\n{text(C)}" for label in ("A' =", "A^T", "W (transposed):")],
    "stands where the input would": [
        f"x1,x2,x3,Wout\n{text(BESIDE)}",
        pd.DataFrame(BELOW, ["x1", "x2", "x3", "Total"]).to_csv(),
    ],
    "activation must be": [saved(np.savez, W=A, Win=C, activation="relu")],
    "line 2, column 1: '1/2'": ["0.5 0.1 0\n1/2 1/4 0\n0.3 0.3 0.1\n"],
    "line 1, column 2: '0.1-'": ["0.5,0.1-,1\n0.2,0.3,0.1-\n0.4,0.7\n"],
    "line 2, column 2: '\\*'": [f"A =\n1.0e+03 *\n{text(A, ' ')}C =\n{text(C, ' ')}"],
    "line 1, column 1: 'scale'": [f"scale = 10\n{text(BESIDE, ' ')}"],
    "but sr is 0.9": [saved(np.savez, W=2 * np.eye(3), Win=C, sr=0.9)],
    "names no part": [f"A\n{text(A)}Wout\n{text(C)}", f"# A\n{text(A)}# C\n{text(C)}# Wout\n{text(C)}"],
    "set numbered to": ["0,1,2,3\n" + text(np.eye(4, k=1))],
    "set input_column to 1 or 3": ["gain,x1,x2\n0.7,0.5,0.1\n0.9,0.2,0.3\n"],
    "could not convert": ["%%MatrixMarket matrix coordinate real general\n1 2 1\n1 1 0,5\n"],
    "float64 would round": ["9007199254740993 1\n", saved(np.savez, A=[[2**53 + 1]], C=[1])],
    "pickle": [pickle.dumps(A), saved(np.savez, A=sparse.csr_array(A), C=C)],
    "not of numbers": [saved(np.savez, A=[["1"]], C=[1])],
    "MATLAB struct": [saved(scipy.io.savemat, {"model": {"A": A, "C": C}})],
    "-v7": [b"MATLAB 7.3 MAT-file"],
    "damaged": [GOOD["npz"][:200], GOOD["npy below"][:150], GOOD["mat"][:200]],
    "past the limit": [huge_header(), saved(sparse.save_npz, sparse.coo_array((10**9, 10**9 + 1)))],
}


@pytest.mark.parametrize(
    ("message", "content"), [pytest.param(key, each, id=key) for key in BAD for each in BAD[key]]
)
def test_faults_get_one_line_that_names_the_file(tmp_path, message, content):
    with pytest.raises(ValueError, match=message) as caught:
        read_reservoir(write(tmp_path, content))
    assert str(caught.value).startswith(f"{tmp_path / 'reservoir.txt'}: ")
    assert "\n" not in str(caught.value)


def test_the_file_at_fault_is_the_one_named(tmp_path):
    with pytest.raises(ValueError, match=r"absent\.csv: No such file"):
        read_reservoir(write(tmp_path, text(A)), tmp_path / "absent.csv")
    with pytest.raises(ValueError, match=r"c\.csv: C must be a vector of 3"):
        read_reservoir(write(tmp_path, text(A)), write(tmp_path, "0.5 2", "c.csv"))
    with pytest.raises(ValueError, match="directory"):
        read_reservoir(tmp_path)
