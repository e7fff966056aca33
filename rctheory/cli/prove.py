"""``rctheory prove`` and ``rctheory recheck``."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rctheory.cli.common import (
    exit_with,
    force_option,
    jobs_option,
    json_option,
    load_reservoir,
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
@click.option("--system", required=True, help="A name from the catalogue, or module:name for your own.")
@click.option(
    "--observation",
    help="Coordinates such as x or x,z, or module:name for your own.  [default: a random one]",
)
@click.option("--degree", type=int, default=2, show_default=True, help="Degree of the random observation.")
@seed_option
@click.option("--within", type=_POSITIVE, help="For a system in a box: prove this resolution instead.")
@click.option("--reuse", type=_FILE, help="With --within: another reservoir's certificate for this system.")
@click.option("--certificate", type=_FILE, help="Save the proof to this JSON file.")
@force_option
@_limits(600.0)
def prove(
    reservoir: Path,
    c_file: Path | None,
    system: str,
    observation: str | None,
    degree: int,
    seed: int,
    input_column: int | None,
    within: float | None,
    reuse: Path | None,
    certificate: Path | None,
    force: bool,
    time_limit: float,
    memory_limit: float,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Prove that a reservoir embeds a system or does not, or that it resolves an attractor.

    RESERVOIR holds A and C, or only A if C is in C_FILE.
    """
    from rctheory import systems
    from rctheory.outputs import require_own
    from rctheory.proof import prove_embedding, prove_resolution
    from rctheory.proof.envelope import FORMAT
    from rctheory.theory.synchronization import Synchronization

    if reuse and within is None:
        raise ValueError("--reuse needs --within")
    modules = [spec.rpartition(":")[0].removesuffix(".py") for spec in (system, observation or "")]
    require_writable([certificate], [reservoir, c_file, reuse, *(Path(f"{module}.py") for module in modules)])
    require_own(FORMAT, [certificate], force=force)
    matrices, dynamics = load_reservoir(reservoir, c_file, input_column), systems.load(system)
    if observation is not None:
        omega = systems.load_observation(observation)
    elif matrices.inputs == 1:
        omega = systems.random_observation(dynamics, degree=degree, rng=seed)
    else:
        raise ValueError(
            f"the reservoir has {matrices.inputs} inputs: give an --observation with as many values, "
            "or choose one with --input-column"
        )
    f = Synchronization(dynamics, omega, matrices)
    limits: dict[str, Any] = {"time_limit": time_limit, "memory_limit": memory_limit * 1e9, "jobs": jobs}
    proof = (
        prove_embedding(f, **limits)
        if within is None
        else prove_resolution(f, within, certificate=reuse, **limits)
    )
    # The verdict comes first, so that it is not lost if the file cannot be written.
    _show(proof, f, observation or f"random, of degree {degree}, from seed {seed}", as_json)
    if certificate and proof.certificate:
        proof.certificate.save(certificate, force=force)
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
    recipe = system.to_dict()
    if "parameters" in recipe and system.name != "generated":
        return ", ".join([system.name, *(f"{key} = {value}" for key, value in recipe["parameters"].items())])
    return f"{system.name}, {system.formula}" + (f", in {system.manifold}" if system.psi is None else "")


def _show(proof: "Proof", f: "Synchronization", source: str, as_json: bool) -> None:
    from rctheory.proof.budget import LARGEST_QUICK_SIZE

    if as_json:
        inputs = {"system": f.system.to_dict(), "observation": f.observation.to_dict()}
        print_json(proof.to_dict() | inputs | {"observation_source": source, "size": f.reservoir.size})
        return
    reservoir = f.reservoir
    click.echo(f"system: {_described(f.system)}")
    click.echo(f"observation: {source}")
    units = " tanh units" * (reservoir.activation == "tanh")
    # The eigenvalues of a large matrix would take longer than the limits allow.
    radius = (
        f", spectral radius {reservoir.spectral_radius:.6g}" if reservoir.size <= LARGEST_QUICK_SIZE else ""
    )
    click.echo(f"reservoir: N = {reservoir.size}{units}{radius}\n")
    if not proof.parts:
        click.echo(str(proof))
        return
    print_parts("property", proof)
    state = "is undecided" if proof.outcome == "undecided" else f"{proof.outcome} ({proof.basis})"
    click.echo(f"\n{proof.name} {state}")
