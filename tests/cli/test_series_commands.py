import errno
import json
import os
from pathlib import Path

import matplotlib.text
import numpy as np
import pytest
from series_commands import WAVE, run, save, save_examples, snapshot

import rctheory as rc


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_examples()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "wave.npz"
    rc.Forecaster("quick").fit(WAVE[:120]).save(path)
    return f"--model {path}"


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(rc.Forecaster, "fit", lambda *_: pytest.fail("the fit was started"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("command", ["embed", "forecast --steps 3 {}"])
def test_names_stay_text(command, model, monkeypatch):
    name, drawn, draw = r"=cmd|$\frac{$ <b>水", {}, matplotlib.text.Text.draw

    def record(text, renderer):
        drawn[text.get_text()] = text.get_parse_math()
        draw(text, renderer)

    monkeypatch.setattr(matplotlib.text.Text, "draw", record)
    save("$^$.csv", WAVE, header=f"month,{name}")
    run(f"{command.format(model)} $^$.csv --out out")
    assert drawn[f"{name} in $^$.csv"] is False
    assert "=" not in next(Path("out").glob("*.csv")).read_text()
    assert json.loads(next(Path("out").glob("*.json")).read_text())["column"] == name


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("forecast absent.csv --steps 1", "absent.csv"),
        ("forecast . --steps 1", "directory"),
        ("forecast wave.csv", "--steps"),
        ("forecast wave.csv --steps 0", "--steps"),
        ("forecast wave.csv --steps 1 --column depth", "2 'level'"),
        ("forecast two.csv --steps 1", "set --column to one of 2 'a'"),
        ("forecast gap.csv --steps 1", 'row 52. Set --gaps to "keep", "interpolate"'),
        ("forecast wave.csv --steps 1 --missing x", "--missing must be a number"),
        ("forecast short.csv --steps 1", "at least 20 values"),
        ("forecast wave.csv --steps 1 --model henon.txt", "cannot load henon.txt"),
        ("forecast wave.csv --steps 1 --out wave.csv", "would be overwritten"),
        ("forecast wave.csv --steps 1 --out link.csv", "would be overwritten"),
        ("forecast wave.csv --steps 1 --save-model wave.csv", "would be overwritten"),
        ("forecast wave.csv --steps 1 --out a.csv --save-model a.png", "two outputs"),
        ("forecast wave.csv --steps 1 --out a.xlsx", "must be a .csv file"),
        ("forecast wave.csv --steps 1 --out henon.txt/a.csv", "cannot write"),
        ("forecast wave.csv --steps 1 --save-model .", "not a file"),
        ("embed states.csv --out .", "would be overwritten"),
        ("embed states.csv", "constant"),
        ("embed short.csv", "at least 100 values"),
        ("embed wave.csv --lag 50", "lag is 50"),
        ("embed wave.csv --size 100 --lag 5", "needs 496 samples"),
    ],
)
def test_bad_input_gets_one_line_before_any_fit_and_changes_nothing(no_fit, line, text):
    save("short.csv", WAVE[:5])
    save("states.csv", np.ones(120))
    save("two.csv", [f"{value},{value**2}" for value in WAVE], header="month,a,b")
    os.link("wave.csv", "link.csv")
    before, result = snapshot(), run(line)
    errors = [line for line in result.stderr.splitlines() if not line.startswith("read ")]
    assert (result.exit_code, result.stdout, len(errors)) == (2, "", 1)
    assert text in errors[0]
    assert snapshot() == before


@pytest.mark.parametrize(
    ("command", "fault", "status"),
    [
        ("embed --force", OSError(errno.ENOSPC, "No space left on device"), 2),
        ("forecast --steps 3 --force {}", KeyboardInterrupt, 130),
    ],
)
def test_a_fault_while_writing_leaves_earlier_output_intact(command, fault, status, model, monkeypatch):
    for name in ("forecast.csv", "forecast.json", "forecast.png", "states.csv", "embedding.json"):
        Path(name).write_text("earlier")
    before, written = snapshot(), []

    def fail_on_the_third(descriptor):
        written.append(descriptor)
        if len(written) == 3:
            raise fault

    monkeypatch.setattr(os, "fsync", fail_on_the_third)
    assert run(f"{command.format(model)} wave.csv --out .").exit_code == status
    assert snapshot() == before


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("forecast wave.csv --steps 3 {} --out next.csv", "next.png"),
        ("forecast wave.csv --steps 3 {} --save-model kept.npz", "kept.npz"),
        ("embed wave.csv --max-size 3 --out .", "states.csv"),
    ],
)
def test_a_command_says_what_it_read_and_replaces_only_its_own_output(command, name, model):
    command = command.format(model)
    Path(name).write_text("mine")
    before, refusal = snapshot(), run(command)
    assert (refusal.exit_code, snapshot()) == (2, before)
    assert "--force" in refusal.stderr
    for result in (run(f"{command} --force"), run(command)):
        assert result.exit_code != 2
        assert result.stderr.startswith("read wave.csv: 120 values from column 2 'level'; time from column 1")
    assert Path(name).read_bytes() != b"mine"
