"""``rctheory verify``, and the two commands that work from its output."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from rctheory.cli import common

_folder = click.Path(file_okay=False, path_type=Path)
_figures_option = click.option(
    "--figures",
    type=click.Choice(["svg", "pdf", "png"], case_sensitive=False),
    default="svg",
    help="Also write the figures in this format.",
)


@click.command()
@click.option(
    "--out", type=_folder, default="rctheory-report", show_default=True, help="Folder for the report."
)
@common.seed_option
@common.jobs_option
@common.effort_option
@common.scheduler_option
@click.option("--only", multiple=True, metavar="ID", help="Run just this entry of the report. Repeatable.")
@_figures_option
def verify(out: Path, seed: int, figures: str, **options: Any) -> None:
    """Judge every claim on independent draws, and write a report.

    An interrupted run resumes when the same command is given again.
    """
    from rctheory.claims.verification import verify
    from rctheory.report.pages import write_report

    publish = partial(write_report, folder=out, figure_format=figures)
    results = verify(rng=seed, checkpoint=out / "checkpoint.json", progress=True, publish=publish, **options)
    _print_summary(results)
    click.echo(f"report: {out / 'index.html'}")
    common.exit_with(results["outcome"])


def _print_summary(results: dict[str, Any]) -> None:
    from rctheory.numerics.binomial import shown_bound

    rows = [["claim", "outcome", "each trial", "trials", "failures", "undecided", "failure probability"]]
    for claim in results["claims"]:
        counts = [f"{claim[key]:,}" for key in ("trials", "failures", "undecided")]
        rows.append(
            [
                claim["id"],
                claim["outcome"],
                claim["basis"],
                *counts,
                f"≤ {shown_bound(claim['failure_bound'])}",
            ]
        )
    common.print_table(rows)
    for replay in (replay for claim in results["claims"] for replay in claim["replays"]):
        click.echo(f"{replay['outcome']}: {replay['command']}")
    for section in filter(results.get, ("studies", "counterexamples", "experiments")):
        others = [entry for entry in results[section] if entry["outcome"] != "holds"]
        click.echo(
            f"{section}: {len(results[section]) - len(others)} of {len(results[section])} come out as stated"
        )
        for entry in others:
            click.echo(f"  {entry['id']}, {entry['outcome']}: {entry['reason']}")


@click.command()
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--out", type=_folder, help="Folder for the report.  [default: that of RESULTS]")
@_figures_option
def report(results: Path, out: Path | None, figures: str) -> None:
    """Rebuild a report from its results.json."""
    from rctheory.report.pages import read_results, write_report

    folder = out or (results if results.is_dir() else results.parent)
    click.echo(f"report: {write_report(read_results(results), folder, figure_format=figures)}")


@click.command()
@click.argument("claim")
@click.argument("seed", type=click.IntRange(min=0))
@click.option("--law", help="For Proposition 4.4: the law of the batch.")
@click.option("--size", type=int, help="For Proposition 4.4: its N.")
@click.option("--draws", type=int, help="For Proposition 4.4: its length.")
@common.json_option
def replay(claim: str, seed: int, as_json: bool, **batch: Any) -> None:
    """Judge again one trial that a report names."""
    from rctheory.claims.verification import replay

    verdict = replay(claim, seed, **batch)
    if as_json:
        common.print_json(verdict)
    else:
        click.echo(verdict)
    common.exit_with(verdict.outcome)
