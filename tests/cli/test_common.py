import os
import subprocess
import sys

import click
import pytest

from rctheory.cli.common import Count


@pytest.mark.parametrize("text", ["100000", "1e5", "1E+5", "0.1e6", "100,000", "100_000"])
def test_a_count_as_people_type_it(text):
    assert Count().convert(text, None, None) == 100_000


@pytest.mark.parametrize("text", ["1,5", "1,50", "0,500", "1.000", "1.5", "1.25e1", "1e999", "nan", "", "0"])
def test_what_is_no_count_or_could_be_two(text):
    with pytest.raises(click.BadParameter):
        Count(min=1).convert(text, None, None)


def test_redirected_output_is_utf8_whatever_the_locale():
    command = [sys.executable, "-m", "rctheory", "ρ"]
    result = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "'ρ'" in result.stderr.decode()
