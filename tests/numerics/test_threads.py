from threadpoolctl import threadpool_info, threadpool_limits

import rctheory as rc
from rctheory.theory import echo_state


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_the_search_for_a_norm_has_one_thread_and_gives_the_others_back(monkeypatch):
    seen, confirm = [], echo_state.confirm
    monkeypatch.setattr(echo_state, "confirm", lambda *given: seen.append(blas_threads()) or confirm(*given))
    with threadpool_limits(2):
        before = blas_threads()
        rc.check_reservoir(rc.TanhReservoir.random(30, spectral_radius=0.6, rng=0))
        assert blas_threads() == before
    assert seen[0] <= {1}
