"""``rctheory estimate``."""

from pathlib import Path
from typing import Any

import click

from rctheory.cli import common
from rctheory.verdict import Outcome


@click.command()
@click.option("--law", required=True, help='A name, such as normal, cantor, rademacher or "gamma(0.5)".')
@click.option("--size", type=common.Count(), required=True, help="N, the number of nodes.")
@click.option(
    "--draws", type=common.Count(), required=True, help="How many pairs to draw, such as 5000 or 1e7."
)
@click.option(
    "--part",
    type=click.Choice(["i", "ii"]),
    default="i",
    show_default=True,
    help="Krylov or resolvent vectors.",
)
@click.option("--confidence", type=float, default=0.95, show_default=True)
@click.option(
    "--checkpoint", type=click.Path(dir_okay=False, path_type=Path), help="A file that lets the run resume."
)
@common.seed_option
@common.jobs_option
@common.scheduler_option
@common.json_option
def estimate(seed: int, as_json: bool, **options: Any) -> None:
    """The probability that Proposition 4.4 fails for a law and size, with an exact interval."""
    from rctheory.claims.estimate import estimate

    result = estimate(rng=seed, progress=not as_json, **options)
    if as_json:
        common.print_json(vars(result) | {"probability": result.probability})
    else:
        click.echo(result)
        for replay in result.replays[:1]:
            click.echo(f"first failure: {replay['command']} --json")
    common.exit_with(Outcome.of(not result.failures))
