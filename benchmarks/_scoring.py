"""What the forecasting benchmarks share: pyEDM's sample files, and forecasts from many origins."""

import csv
from importlib.metadata import distribution

import numpy as np

from rctheory.validation import Array


def edm_sample(file: str, column: str) -> Array:
    """One column of a sample file that pyEDM ships."""
    with open(str(distribution("pyEDM").locate_file(f"pyEDM/data/{file}.csv")), encoding="utf-8") as text:
        return np.array([float(row[column]) for row in csv.DictReader(text)])


def histories(series: Array, origins: Array, length: int) -> Array:
    """The ``length`` samples before each origin, as a batch."""
    return np.array([series[origin - length : origin] for origin in origins])
