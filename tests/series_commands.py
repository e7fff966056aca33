"""What the tests of the commands that read a series share."""

import csv
import io
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from rctheory.cli import main
from rctheory.systems.attractors import henon

HENON = henon(1003, discard=100)[:, 0]
WAVE = 20 + np.sin(np.arange(132) * np.pi / 6)
MONTHS = [str(month) for month in np.datetime64("2010-01") + np.arange(132)]
QUICK = "--effort quick --steps 3"


def save(name, values, header="month,level"):
    rows = [f"{month},{value}" for month, value in zip(MONTHS, values, strict=False)]
    Path(name).write_text("\n".join([header, *rows]), encoding="utf-8")


def run(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def columns(text):
    return {name: cells for name, *cells in zip(*csv.reader(io.StringIO(text)), strict=True)}


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def save_examples():
    np.savetxt("henon.txt", HENON[:1000])
    save("wave.csv", WAVE[:120])
    save("gap.csv", np.r_[WAVE[:50], -99.99, WAVE[51:120]])
