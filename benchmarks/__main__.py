"""``python -m benchmarks [GROUP...]``"""

import importlib
import pkgutil
import platform
import time
from pathlib import Path

import click
import scipy.linalg  # noqa: F401  (loads both BLAS libraries, so that the thread limit reaches them)
from threadpoolctl import threadpool_limits

from benchmarks.harness import table

GROUPS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if not module.name.startswith("_") and module.name != "harness"
]


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
@click.option("--threads", default=1, show_default=True, help="BLAS threads, for us and the peer alike.")
@click.option("--cpu-time", is_flag=True, help="Count this process's CPU time, which suits a busy machine.")
@click.option("--match", default="", help="Run only the cases whose name holds this text.")
def main(groups: tuple[str, ...], threads: int, cpu_time: bool, match: str) -> None:
    """Print a Markdown table of timings for each group, or for all but the slow ones."""
    clock = time.process_time if cpu_time else time.perf_counter
    click.echo(
        f"Best of several interleaved runs, by {'CPU time' if cpu_time else 'wall clock'}, with {threads} "
        f"BLAS thread(s), on Python {platform.python_version()} and {platform.machine()}."
    )
    for name in groups or GROUPS:
        group = importlib.import_module(f"benchmarks.{name}")
        if getattr(group, "SLOW", False) and not groups:
            click.echo(f"\nThe group {name} takes many minutes, and runs only when it is named.")
            continue
        click.echo(f"\n## {(group.__doc__ or name).splitlines()[0].rstrip('.')}\n")
        with threadpool_limits(threads):
            if hasattr(group, "cases"):
                for line in table((case for case in group.cases() if match in case.name), clock):
                    click.echo(line)
            if hasattr(group, "report") and not match:
                click.echo(f"\n{group.report()}")


if __name__ == "__main__":
    main()
