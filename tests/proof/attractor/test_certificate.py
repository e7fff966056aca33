"""Certificates of proofs on an invariant set: honest ones are accepted, and forged ones are not."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from attractor_cases import CURVED, FIXED, driven, gaussian

import rctheory as rc
from rctheory.proof import Certificate, RejectedCertificate
from rctheory.proof.attractor import knowledge, lemma, survey
from rctheory.proof.envelope import digest


@cache
def honest(kind):
    if kind == "exact":
        return rc.prove_embedding(driven(gaussian(6, 0.05)), jobs=1)
    return rc.prove_resolution(driven(gaussian(50), CURVED), within=1e-5, jobs=1)


def forged(kind, change):
    data = honest(kind).certificate.to_dict()
    change(data)
    return Certificate.from_dict(data | {"sha256": digest(data)})


def scaled(*path, by):
    def change(data):
        for key in path[:-1]:
            data = data[key]
        data[path[-1]] = (np.array(data[path[-1]]) * by).tolist()

    return change


def lemma_with(**values):
    return lambda data: data["lemmas"][0].update(values)


@pytest.mark.parametrize("kind", ["rough", "exact"])
def test_a_saved_certificate_is_rechecked_without_a_search(kind, tmp_path, monkeypatch):
    honest(kind).certificate.save(tmp_path / "proof.json")
    knowledge.forget()
    monkeypatch.delattr(lemma, "prove")
    monkeypatch.delattr(survey.WindowSurvey, "worst")
    assert rc.recheck(tmp_path / "proof.json", jobs=2) == honest(kind)
    assert rc.recheck(tmp_path / "proof.json", time_limit=1e-9).outcome == "undecided"


BLIND = rc.FormulaObservation(lambda x, y: (x - FIXED[0]) * (x - FIXED[1])).to_dict()
FORGERIES = {
    "gain": ("rough", scaled("gain", by=0.95)),
    "resolution": ("rough", scaled("resolution", by=0.7)),
    "resolution zero": ("rough", scaled("resolution", by=0)),
    "negative resolution": ("rough", scaled("resolution", by=-1)),
    "no gain": ("rough", lambda data: data.update(gain=None)),
    "readout": ("rough", scaled("readout", by=1.0001)),
    "short readout": ("rough", lambda data: data["readout"].pop()),
    "reservoir": ("rough", scaled("A", by=1.0001)),
    "scale": ("rough", scaled("scales", by=2)),
    "no scale": ("rough", scaled("scales", by=0)),
    "stretch": ("rough", scaled("lemmas", 0, "stretch", by=3)),
    "negative stretch": ("rough", scaled("lemmas", 0, "stretch", by=-1)),
    "observation": ("rough", lambda data: data.update(observation=BLIND)),
    "empty box": ("rough", lambda data: data["system"]["parameters"].update(region=[[3, 6], [1, 2]])),
    "manifold": ("rough", lambda data: data.update(system=rc.systems.get("quarter-turn").to_dict())),
    "delays": ("rough", lambda data: data.update(delays=2, readout=data["readout"][:2])),
    "many delays": ("rough", lambda data: data.update(delays=10**9)),
    "coarse cover": ("rough", lambda data: data["lemmas"][0].update(rounds=data["lemmas"][0]["rounds"][:4])),
    "no cover": ("rough", lemma_with(rounds=[])),
    "cell halved twice": ("rough", lemma_with(rounds=[[[0, 0], [1, 2]]])),
    "cell that is no leaf": ("rough", lemma_with(rounds=[[[0], [3]], [[0], [3]]])),
    "cell from the end": ("rough", lemma_with(rounds=[[[-1], [3]]])),
    "third axis": ("rough", lemma_with(rounds=[[[0], [4]]])),
    "ragged round": ("rough", lemma_with(rounds=[[[0], []]])),
    "no stride": ("rough", lemma_with(stride=0)),
    "huge order": ("rough", lemma_with(order=10**6)),
    "no lemma": ("rough", lambda data: data.update(lemmas=[])),
    "exact gain": ("exact", scaled("gain", by=0.95)),
    "exact radius": ("exact", scaled("A", by=2)),
    "exact start": ("exact", scaled("lemmas", 1, "stretch", by=2)),
    "exact step back": ("exact", scaled("lemmas", 2, "stretch", by=1.1)),
    "exact infinite step back": ("exact", scaled("lemmas", 2, "stretch", by=1e-318)),
    "exact last input": ("exact", scaled("lemmas", 3, "stretch", by=1.1)),
    "exact missing lemma": ("exact", lambda data: data["lemmas"].pop()),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_with_a_good_checksum_is_rejected(name):
    with pytest.raises(RejectedCertificate):
        rc.recheck(forged(*FORGERIES[name]), jobs=1)


def test_a_lemma_about_another_question_is_rejected():
    certificate = honest("exact").certificate
    present, start, back, last = certificate.lemmas
    with pytest.raises(RejectedCertificate, match="lemmas"):
        rc.recheck(replace(certificate, lemmas=(present, start, last, back)))


def test_a_weaker_claim_is_accepted():
    assert rc.recheck(forged("rough", scaled("resolution", by=10)), jobs=1).outcome == "holds"


def test_another_reservoir_reuses_a_certificate_after_one_recheck(tmp_path, monkeypatch):
    honest("rough").certificate.save(path := tmp_path / "proof.json")
    f, checks, check = driven(gaussian(60, rng=1), CURVED), [], lemma.check
    expected = rc.prove_resolution(f, within=1e-4, jobs=1)
    knowledge.forget()
    monkeypatch.delattr(lemma, "prove")
    monkeypatch.setattr(lemma, "check", lambda *arguments: checks.append(1) or check(*arguments))
    proofs = [rc.prove_resolution(f, within=1e-4, certificate=path, jobs=1) for _ in range(2)]
    assert (proofs, len(checks)) == ([expected] * 2, 1)
    assert rc.recheck(proofs[0].certificate, jobs=1) == expected


def test_a_reused_certificate_is_not_trusted():
    f = driven(gaussian(60, rng=1), CURVED)
    assert rc.prove_resolution(f, within=1e-4, certificate=honest("rough").certificate).outcome == "holds"
    with pytest.raises(RejectedCertificate):
        rc.prove_resolution(f, within=1e-4, certificate=forged(*FORGERIES["stretch"]))
    with pytest.raises(ValueError, match="another system, region or observation"):
        rc.prove_resolution(f, within=1e-4, certificate=honest("exact").certificate)
