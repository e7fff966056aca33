"""``rctheory prove`` and ``rctheory recheck``."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli.common import (
    exit_with,
    jobs_option,
    json_option,
    print_json,
    print_parts,
    reservoir_arguments,
    seed_option,
)
from rctheory.cli.outputs import require_writable

if TYPE_CHECKING:
    from rctheory.proof import Proof
    from rctheory.systems.system import System
    from rctheory.theory.synchronization import Synchronization

_POSITIVE = click.FloatRange(min=0, min_open=True)
_FILE = click.Path(dir_okay=False, path_type=Path)


def _limits(seconds: float | None) -> Callable[[Any], Any]:
    time = click.option(
        "--time-limit", type=_POSITIVE, default=seconds, show_default=True, help="In seconds."
    )
    memory = click.option(
        "--memory-limit", type=_POSITIVE, default=4.0, show_default=True, help="For the cells, in GB."
    )
    return lambda command: time(memory(jobs_option(json_option(command))))


@click.command()
@reservoir_arguments
@click.option("--system", required=True, help="A name from the catalogue, or module:name for your own map.")
@click.option("--observation", help="module:name for your own observation.  [default: a random one]")
@click.option("--degree", type=int, default=2, show_default=True, help="Degree of the random observation.")
@seed_option
@click.option("--certificate", type=_FILE, help="Save the proof to this JSON file.")
@_limits(600.0)
def prove(
    reservoir: Path,
    c_file: Path | None,
    system: str,
    observation: str | None,
    degree: int,
    seed: int,
    input_column: int | None,
    certificate: Path | None,
    time_limit: float,
    memory_limit: float,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Prove that a reservoir embeds a system, or that it does not.

    RESERVOIR holds A and C, or only A if C is in C_FILE.
    """
    from rctheory import systems
    from rctheory.files.matrices import read_reservoir
    from rctheory.proof import prove_embedding
    from rctheory.theory.synchronization import Synchronization

    modules = [spec.rpartition(":")[0].removesuffix(".py") for spec in (system, observation or "")]
    require_writable([certificate], [reservoir, c_file, *(Path(f"{module}.py") for module in modules)])
    matrices = read_reservoir(reservoir, c_file, input_column=input_column)
    dynamics = systems.load(system)
    if observation is None:
        omega = systems.random_observation(dynamics, degree=degree, rng=seed)
    else:
        omega = systems.load_observation(observation)
    # A proof sums the series itself, so f need not be prepared to any accuracy.
    f = Synchronization(dynamics, omega, matrices, tol=1.0)
    proof = prove_embedding(f, time_limit=time_limit, memory_limit=memory_limit * 1e9, jobs=jobs)
    # The verdict comes first, so that it is not lost if the file cannot be written.
    _show(proof, f, observation or f"random, of degree {degree}, from seed {seed}", as_json)
    if certificate and proof.certificate:
        proof.certificate.save(certificate)
        click.echo(f"The certificate is in {certificate}.", err=True)
    elif certificate:
        click.echo(f"Nothing was proved, so {certificate} was not written.", err=True)
    exit_with(proof.outcome)


@click.command()
@click.argument("file", type=_FILE)
@_limits(None)
def recheck(
    file: Path, time_limit: float | None, memory_limit: float, jobs: int | None, as_json: bool
) -> None:
    """Repeat the proof in a certificate, without searching.

    A certificate that is damaged, or does not prove what it claims, is rejected with exit status 2.
    """
    from rctheory import proof

    certificate = proof.Certificate.load(file)
    verdict = proof.recheck(certificate, time_limit=time_limit, memory_limit=memory_limit * 1e9, jobs=jobs)
    _show(verdict, certificate.f, f"as stored in {file}", as_json)
    exit_with(verdict.outcome)


def _described(system: "System") -> str:
    """The name and what it stands for, since a certificate may give any name to any map."""
    from rctheory.systems.formula import Formula

    recipe = system.to_dict()
    if "forward" in recipe and isinstance(system.phi, Formula):
        return f"{system.name}, the map ({', '.join(str(x.evalf(6)) for x in system.phi.expressions)})"
    return ", ".join([system.name, *(f"{key} = {value}" for key, value in recipe["parameters"].items())])


def _show(proof: "Proof", f: "Synchronization", source: str, as_json: bool) -> None:
    if as_json:
        inputs = {"system": f.system.to_dict(), "observation": f.observation.to_dict()}
        print_json(proof.to_dict() | inputs | {"observation_source": source, "size": f.reservoir.size})
        return
    reservoir = f.reservoir
    click.echo(f"system: {_described(f.system)}")
    click.echo(f"observation: {source}")
    click.echo(f"reservoir: N = {reservoir.size}, spectral radius {reservoir.spectral_radius:.6g}\n")
    print_parts("property", proof)
    state = "is undecided" if proof.outcome == "undecided" else f"{proof.outcome} ({proof.basis})"
    click.echo(f"\nembedding {state}")
