import errno
import runpy

import pytest
from numba import config
from numba.core.caching import IndexDataCacheFile


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)

    def compiled(answer):
        source = tmp_path / "answering.py"
        text = f"from rctheory.numerics.jit import kernel\n@kernel()\ndef answer(): return {answer}\n"
        if not source.exists() or source.read_text() != text:
            source.write_text(text)
        return runpy.run_path(str(source), run_name="rctheory")["answer"]

    return compiled


def test_a_full_disk_is_not_fatal_and_leaves_no_old_code_in_use(load, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert load(1)() == 1
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", full)
        assert load(22)() == 22
    assert load(22)() == 22
    again = load(22)
    assert (again(), len(again.stats.cache_hits)) == (22, 1)


def test_a_cache_cut_short_is_not_fatal(load, tmp_path):
    assert load(1)() == 1
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:30])
    assert load(1)() == 1
