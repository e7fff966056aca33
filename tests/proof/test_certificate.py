"""A certificate proves its claims again, and no damaged one does."""

import json
from pathlib import Path

import numpy as np
import pytest

import rctheory as rc
from rctheory.proof import Certificate, RejectedCertificate, prove_embedding, recheck
from rctheory.proof.envelope import digest

LOOP = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 1])


def proof_for(size, system=None):
    system = system or rc.systems.get("rotation")
    return prove_embedding(rc.Synchronization(system, LOOP, rc.LinearReservoir.takens(size)))


@pytest.fixture(scope="module")
def proofs():
    return {size: proof_for(size) for size in (1, 2, 3)}


def forged(proof, change):
    """The certificate after a change that the checksum cannot reveal."""
    data = proof.certificate.to_dict()
    change(data)
    return data | {"sha256": digest(data)}


@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_saved_certificate_gives_the_same_verdict(proofs, size, tmp_path):
    path = tmp_path / "proof.json"
    proofs[size].certificate.save(path)
    assert recheck(path) == proofs[size]
    path.write_text(json.dumps(json.loads(path.read_text()), indent=3, sort_keys=True))
    assert recheck(str(path)) == proofs[size]


def test_a_users_map_travels_in_the_certificate():
    proof = proof_for(4, rc.systems.from_formula(lambda x: x + 1 + 0.3 * np.sin(x), max_period=0))
    assert proof.outcome == "holds"
    assert recheck(Certificate.from_dict(json.loads(json.dumps(proof.certificate.to_dict())))) == proof


def test_the_least_change_to_a_matrix_is_rejected(proofs):
    data = proofs[3].certificate.to_dict()
    data["A"][0][0] = 5e-324
    with pytest.raises(RejectedCertificate, match="altered"):
        Certificate.from_dict(data)


def test_every_missing_cell_is_noticed(proofs):
    for cell in range(len(proofs[3].certificate.splits)):
        with pytest.raises(RejectedCertificate, match="cover"):
            recheck(Certificate.from_dict(forged(proofs[3], lambda data, cell=cell: data["cover"].pop(cell))))


@pytest.mark.parametrize(
    ("size", "change", "message"),
    [
        (3, lambda d: d.update(A=[[0, 0, 0], [1, 0, 0], [1, 0, 0]]), "do not prove"),
        (3, lambda d: d.update(C=[0, 1, 0]), "do not prove"),
        (3, lambda d: d.update(A=np.eye(3).tolist()), "spectral radius"),
        (3, lambda d: d["observation"].update(amplitudes=[1, 0]), "do not prove"),
        (3, lambda d: d["claims"]["injectivity"].update(bound=1.0), "about injectivity"),
        (3, lambda d: d["claims"]["immersion"].update(bound=5.0), "about immersion"),
        (3, lambda d: d["claims"]["immersion"].update(bound=-1.0), "bound"),
        (3, lambda d: d["claims"]["immersion"].update(bound=float("nan")), "bound"),
        (3, lambda d: d.update(cover=[1, 0, 0]), "do not prove"),
        (3, lambda d: d.update(cover=[]), "missing"),
        (3, lambda d: d["cover"].append(0), "more cells"),
        (3, lambda d: d.update(cover=[2, 0, 0]), "whole numbers"),
        (3, lambda d: d.update(whitening=np.zeros((3, 3)).tolist()), "do not prove"),
        (3, lambda d: d.update(whitening=np.full((3, 3), 1e308).tolist()), "do not prove"),
        (3, lambda d: d.update(whitening=[[1.0]]), "whitening"),
        (3, lambda d: d.update(claims={}), "must make a claim"),
        (3, lambda d: d.update(version=3), "version is 3"),
        (3, lambda d: d.update(kind="other"), "kind is"),
        (3, lambda d: d.pop("system"), "malformed"),
        (2, lambda d: d["claims"].update(injectivity={"outcome": "holds", "bound": 0}), "about injectivity"),
        (2, lambda d: d["claims"]["injectivity"].update(centres=[[0.1], [0.4]]), "about injectivity"),
        (2, lambda d: d["claims"]["injectivity"].update(poles=[1, 1]), "charts"),
        (1, lambda d: d["claims"]["immersion"].update(centres=[[1e9]]), "charts"),
        (3, lambda d: d.update(system={"name": "x\nembedding holds", "forward": ["x"]}), "one line"),
        (1, lambda d: d["claims"]["immersion"].update(direction=[0]), "about immersion"),
    ],
)
def test_a_forged_checksum_does_not_help(proofs, size, change, message):
    with pytest.raises(RejectedCertificate, match=message):
        recheck(Certificate.from_dict(forged(proofs[size], change)))


@pytest.mark.parametrize("content", [b"", b"[]", b"\x80\x04pickle", b'{"format": "other"}', b"[" * 10**5])
def test_other_files_are_rejected(content, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(RejectedCertificate):
        recheck(tmp_path / "file")


def test_a_claim_with_many_digits_is_shown_rounded_down(proofs):
    data = forged(proofs[3], lambda data: data["claims"]["immersion"].update(bound=0.0012399))
    assert "≥ 0.00123 " in recheck(Certificate.from_dict(data)).part("immersion").reason


def test_a_part_without_a_claim_stays_undecided(proofs):
    verdict = recheck(
        Certificate.from_dict(forged(proofs[3], lambda data: data["claims"].pop("injectivity")))
    )
    assert [part.outcome for part in verdict.parts] == ["holds", "undecided"]


def test_a_recheck_that_runs_out_of_memory_is_undecided(proofs):
    assert recheck(proofs[3].certificate, memory_limit=100).outcome == "undecided"


@pytest.mark.parametrize(
    ("name", "outcome", "margins"),
    [
        ("torus", "holds", [0.00597, 0.00077]),
        ("sphere", "holds", [0.0111, 0.00276]),
        ("formula", "holds", [0.0257, 0.00425]),
        ("crossing", "fails", [0.95, None]),
    ],
)
def test_certificates_of_version_1_recheck_with_the_same_margins(name, outcome, margins):
    proof = recheck(Path(__file__).parent / "version-1" / f"{name}.json")
    assert (proof.outcome, proof.basis) == (outcome, "proved")
    assert [part.margin for part in proof.parts] == margins
    assert recheck(Certificate.from_dict(proof.certificate.to_dict())) == proof
