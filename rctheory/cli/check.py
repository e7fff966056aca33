"""``rctheory check``."""

from pathlib import Path

import click

from rctheory.cli import common


@click.command()
@common.reservoir_arguments
@click.option("--system", metavar="NAME", help="A system of the catalogue, or module:name for your own.")
@common.json_option
def check(
    reservoir: Path, c_file: Path | None, input_column: int | None, system: str | None, as_json: bool
) -> None:
    """Check a reservoir against the hypotheses of the theorems.

    RESERVOIR holds A and C as .npz, .npy, .mat or delimited text. C may come in a second file.
    """
    import rctheory as rc

    pair = rc.read_reservoir(reservoir, c_file, input_column=input_column)
    verdict = (
        rc.check_reservoir(pair) if system is None else rc.check_hypotheses(rc.systems.load(system), pair)
    )
    if as_json:
        rank = verdict.part("reachability").witness or {}
        common.print_json(
            {"size": pair.size, "spectral_radius": pair.spectral_radius, **rank, **verdict.to_dict()}
        )
    else:
        common.print_parts("hypothesis", verdict)
        if system is None:
            click.echo("The other hypotheses depend on the system; name one with --system.")
    common.exit_with(verdict.outcome)
