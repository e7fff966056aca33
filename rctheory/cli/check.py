"""``rctheory check``."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rctheory.cli import common

if TYPE_CHECKING:
    from rctheory.reservoirs import Reservoir
    from rctheory.systems.system import System
    from rctheory.verdict import Verdict


@click.command()
@common.reservoir_arguments
@click.option("--system", metavar="NAME", help="A system of the catalogue, or module:name for your own.")
@click.option(
    "--observation",
    metavar="NAME",
    help="What drives the reservoir: a coordinate such as x, several as x,z, or module:name.",
)
@click.option("--steps", type=common.Count(min=1), help="The length of the driven run.  [default: 20,000]")
@common.seed_option
@common.json_option
def check(
    reservoir: Path,
    c_file: Path | None,
    input_column: int | None,
    system: str | None,
    observation: str | None,
    steps: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Check a reservoir by itself, or on a system.

    \b
    alone                       the echo state property and, if it is linear, the exact rank
    --system                    the hypotheses of the embedding theorems
    --system and --observation  whether it synchronizes, is smooth and embeds

    RESERVOIR holds A and C as .npz, .npy, .mat or delimited text. C may come in a second file.
    """
    import rctheory as rc

    if observation is not None and system is None:
        raise ValueError("--observation needs --system")
    if steps is not None and observation is None:
        raise ValueError("--steps needs --observation")
    network = common.load_reservoir(reservoir, c_file, input_column)
    if system is None:
        verdict = rc.check_reservoir(network)
        _show(network, verdict, as_json, "hypothesis", ["To check it on a system, name one with --system."])
    elif observation is None:
        dynamics = rc.systems.load(system)
        _require_theorems(dynamics, network)
        verdict = rc.check_hypotheses(dynamics, network)
        _show(network, verdict, as_json, "hypothesis", [])
    else:
        f = rc.Synchronization(rc.systems.load(system), rc.systems.load_observation(observation), network)
        verdict = answers = rc.check_synchronization(f, steps=steps, rng=seed)
        _show(network, answers, as_json, None, [str(answers)])
    common.exit_with(verdict.outcome)


def _require_theorems(system: "System", network: "Reservoir") -> None:
    if system.psi is None or network.activation != "identity" or network.inputs > 1:
        example = ",".join("xyzw"[: network.inputs]) if system.psi is None else "module:name"
        raise ValueError(
            "the theorems cover only a linear reservoir with one input on a compact manifold; to check this one "
            f"on {system.name}, say what drives it, such as --observation {example}"
        )


def _show(
    network: "Reservoir", verdict: "Verdict", as_json: bool, heading: str | None, lines: list[str]
) -> None:
    if as_json:
        rank = next((part.witness for part in verdict.parts if part.name == "reachability"), None) or {}
        described = {"size": network.size, "spectral_radius": network.spectral_radius}
        common.print_json({**described, **rank, **verdict.to_dict()})
        return
    if heading:
        common.print_parts(heading, verdict)
    for line in lines:
        click.echo(line)
