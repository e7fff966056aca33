"""Limits hold from the first step, and the cheaper modes prove what they say."""

import json
import threading
import time
import tracemalloc

import pytest

import rctheory as rc
from rctheory.proof import Certificate, prove_embedding, recheck
from rctheory.proof.budget import Budget, Exhausted

WAVE = rc.TrigObservation([[1]], [1.0], [0.0])
LOOP = rc.TrigObservation([[2], [1]], [1, 0.1], [0, 1])


def on_the_circle(reservoir, omega=WAVE):
    return rc.Synchronization(rc.systems.get("rotation"), omega, reservoir)


def test_immersion_alone_holds_for_a_curve_that_crosses_itself():
    f = on_the_circle(rc.LinearReservoir.takens(2), LOOP)
    proof = prove_embedding(f, parts=["immersion"])
    assert (proof.name, proof.outcome, len(proof.parts)) == ("immersion", "holds", 1)
    assert recheck(Certificate.from_dict(json.loads(json.dumps(proof.certificate.to_dict())))) == proof
    with pytest.raises(ValueError, match="parts"):
        prove_embedding(f, parts=["injectivity"])


def test_the_first_positive_bounds_recheck():
    f = on_the_circle(rc.LinearReservoir.random(30, rng=0), LOOP)
    quick, tight = prove_embedding(f, tighten=False), prove_embedding(f)
    assert 0 < quick.margin <= tight.margin
    assert recheck(quick.certificate) == quick


def test_a_cap_on_cells_is_kept():
    f = on_the_circle(rc.LinearReservoir.takens(3), LOOP)
    needed = len(prove_embedding(f, tighten=False).certificate.splits)
    assert prove_embedding(f, tighten=False, max_cells=needed).outcome == "holds"
    assert "max_cells" in prove_embedding(f, tighten=False, max_cells=needed - 1).advice


def test_the_powers_of_a_slow_reservoir_keep_to_the_memory_limit():
    f = on_the_circle(rc.LinearReservoir.haar(60, spectral_radius=0.9999, rng=0))
    tracemalloc.start()
    proof = prove_embedding(f, memory_limit=2e7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "memory" in proof.advice
    assert peak < 2.5e7


def test_the_powers_keep_to_the_time_limit(monkeypatch):
    f = on_the_circle(rc.LinearReservoir.haar(60, spectral_radius=0.9999, rng=0))
    monkeypatch.setattr(time, "monotonic", (clock := iter(range(10**6))).__next__)
    assert "time limit" in prove_embedding(f, time_limit=5).advice
    assert next(clock) < 10


def test_a_long_call_of_a_library_is_not_waited_for():
    released = threading.Event()
    with pytest.raises(Exhausted, match="time limit"):
        Budget(0.01, None, 1).prepare(lambda: released.wait(60), size=1000)
    released.set()


def test_an_interrupt_stops_the_other_threads():
    budget, running = Budget(60, None, 2), threading.Event()

    def work(item):
        if item == 0:
            running.wait(60)
            raise KeyboardInterrupt
        running.set()
        while True:
            budget.check_time()

    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        budget.map(work, [0, 1])
    assert time.monotonic() - start < 50


def test_progress_names_the_stage(capsys, monkeypatch):
    monkeypatch.setattr("tqdm.std.time", iter(range(10**6)).__next__)
    prove_embedding(on_the_circle(rc.LinearReservoir.takens(3), LOOP), progress=True)
    assert "injectivity" in capsys.readouterr().err
