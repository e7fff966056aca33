"""The ``rctheory`` command, and the one place where errors become messages."""

import io
import os
import sys
import threading
from typing import Any, NoReturn

import click

from rctheory import __version__
from rctheory.cli.check import check
from rctheory.cli.common import BAD_INPUT
from rctheory.cli.embed import embed
from rctheory.cli.estimate import estimate
from rctheory.cli.forecast import forecast
from rctheory.cli.prove import prove, recheck
from rctheory.cli.verify import replay, report, verify

INTERRUPTED = 130


def _stop(message: str, status: int) -> NoReturn:
    click.echo(f"rctheory: {' '.join(message.split())}", err=True)
    sys.exit(status)


class _Commands(click.Group):
    def __call__(self, *args: Any, **options: Any) -> Any:
        try:
            return super().__call__(*args, **options)
        except SystemExit as stop:
            # Python would wait for a call of LAPACK that a limit or Ctrl-C has left behind in a thread.
            left_behind = any(thread.name.startswith("rctheory") for thread in threading.enumerate())
            if left_behind and isinstance(stop.code, int):
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(stop.code)
            raise

    def main(self, *args: Any, **options: Any) -> Any:
        # Redirected output takes the locale's encoding, which on Windows has no ρ.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
        return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            _stop(error.format_message(), BAD_INPUT)
        except BrokenPipeError:
            raise
        except OSError as error:
            path = error.filename2 or error.filename
            _stop(f"{path}: {error.strerror}" if path else error.strerror or str(error), BAD_INPUT)
        except ValueError as error:
            _stop(str(error), BAD_INPUT)
        except MemoryError as error:
            _stop(f"not enough memory for this input. {error}", BAD_INPUT)
        except ImportError as error:
            # Under a cap on memory, this is how a shared library fails to load.
            _stop(f"a library did not load: {error}", BAD_INPUT)
        except KeyboardInterrupt:
            _stop("interrupted; earlier output files are intact", INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="rctheory")
def main() -> None:
    """Check, prove and use the embedding theorems of reservoir computing.

    Exit status: 0 everything holds, 1 something fails, 2 bad input, 3 only undecided results remain.
    """


for _command in (verify, check, estimate, prove, recheck, embed, forecast, report, replay):
    main.add_command(_command)
