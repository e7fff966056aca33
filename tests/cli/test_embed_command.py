import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from series_commands import HENON, MONTHS, columns, run, save_examples

from rctheory.report import embedding_figures


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_examples()


def test_embed_finds_henon_s_dimension_and_writes_its_states(monkeypatch):
    monkeypatch.setattr(embedding_figures, "_FRAMES", 3)
    result = run("embed henon.txt --animate --json")
    out, data = Path("rctheory-embedding"), json.loads(result.stdout)
    assert (result.exit_code, data["size"], data["lag"], len(data["shares"])) == (0, 2, 1, 10)
    assert data == json.loads((out / "embedding.json").read_text())
    states = np.loadtxt(out / "states.csv", delimiter=",", skiprows=1)
    np.testing.assert_array_equal(states, np.c_[2:1001, HENON[1:1000], HENON[:999]])
    assert Image.open(out / "attractor.gif").n_frames == 3
    assert Image.open(out / "attractor.png").format == Image.open(out / "neighbours.png").format == "PNG"


def test_states_keep_their_own_times_when_gaps_are_closed():
    run("embed gap.csv --gaps close --size 1 --out out")
    table = columns(Path("out/states.csv").read_text())
    assert table["time"] == MONTHS[:50] + MONTHS[51:120]
    assert table["sample"][49:51] == ["50", "52"]


@pytest.mark.parametrize(
    ("values", "status", "text"),
    [
        (np.random.default_rng(0).normal(size=1500), 1, "as for noise"),
        (np.sign(HENON), 3, "too few levels"),
    ],
    ids=["noise", "quantised"],
)
def test_embed_names_no_size_where_there_is_none(values, status, text):
    np.save("odd.npy", values)
    result = run("embed odd.npy --max-size 4")
    assert result.exit_code == status
    assert text in result.stdout
    assert "none found" in result.stdout


def test_embed_shows_the_diagnosis():
    assert "diagnosis: chaotic" in run("embed henon.txt").stdout
    data = json.loads(Path("rctheory-embedding/embedding.json").read_text())
    low, high = data["diagnosis"]["interval"]
    assert (data["version"], data["diagnosis"]["kind"]) == (2, "chaotic")
    assert 0.3 < low < data["diagnosis"]["exponent"] < high < 0.55


def test_interpolated_values_are_no_evidence():
    """Straight lines would make three quarters of this noise predictable."""
    noise = np.random.default_rng(0).normal(size=2001)
    noise[np.arange(2001) % 100 > 25] = np.nan
    np.save("gappy.npy", noise)
    for gaps in ("interpolate", "keep"):
        data = json.loads(run(f"embed gappy.npy --gaps {gaps} --max-size 4 --json").stdout)
        assert (data["size"], data["diagnosis"]["kind"]) == (None, "noise")
    assert "nan" not in Path("rctheory-embedding/states.csv").read_text()


def test_a_user_s_file_is_kept_without_force():
    Path("out").mkdir()
    Path("out/states.csv").write_text("mine")
    assert run("embed henon.txt --out out").exit_code == 2
    assert Path("out/states.csv").read_text() == "mine"
    assert run("embed henon.txt --out out --force").exit_code == 0
