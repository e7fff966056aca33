"""``rctheory verify``, and the two commands that work from its output."""

import json
from contextlib import suppress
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
@click.option(
    "--claim",
    "claims",
    multiple=True,
    metavar="FILE.py:NAME",
    help="Judge your own claim instead. Repeatable.",
)
@click.option("--trials", type=common.Count(min=1), help="For each claim, such as 1e5.  [default: by effort]")
@click.option("--only", multiple=True, metavar="ID", help="Run just this entry of the report. Repeatable.")
@_figures_option
@common.force_option
def verify(out: Path, seed: int, claims: tuple[str, ...], figures: str, force: bool, **options: Any) -> None:
    """Judge every claim on independent draws, and write a report.

    An interrupted run resumes when the same command is given again.
    """
    from rctheory.campaign.results import FORMAT
    from rctheory.claims.verification import verify
    from rctheory.cli.outputs import require_writable
    from rctheory.outputs import require_own
    from rctheory.report.pages import MAIN_FILES, write_report

    targets = [out / name for name in MAIN_FILES]
    require_writable(targets, [])
    require_own(FORMAT, targets, force=force)
    publish = partial(write_report, folder=out, figure_format=figures, force=force)
    results = verify(
        claims=claims or None,
        rng=seed,
        checkpoint=out / "checkpoint.json",
        progress=True,
        publish=publish,
        **options,
    )
    _print_summary(results)
    click.echo(f"report: {out / 'index.html'}")
    common.exit_with(results["outcome"])


def _print_summary(results: dict[str, Any]) -> None:
    from rctheory.campaign.results import entries
    from rctheory.campaign.summary import sentences
    from rctheory.numerics.binomial import shown_bound, shown_interval

    counted = ("trials", "proved", "failures", "undecided")
    rows = [["claim", "outcome", *counted, "controls rejected", "failure probability"]]
    claims = [entry for entry in entries(results) if "statement" in entry]
    for claim in claims:
        limits = (
            shown_interval(*claim["interval"])
            if claim["failures"]
            else f"≤ {shown_bound(claim['failure_bound'])}"
        )
        controls = "{rejected} of {trials}".format(**claim["controls"])
        rows.append(
            [claim["id"], claim["outcome"], *(f"{claim[key]:,}" for key in counted), controls, limits]
        )
    if claims:
        common.print_table(rows)
    for claim in claims:
        for replay in claim["replays"][:3]:
            click.echo(f"{replay['outcome']}: {replay['command']}")
        for replay in claim["control_replays"][:3]:
            click.echo(f"control not rejected: {replay['command']}")
    click.echo("\n".join(sentences(results)))
    for entry in entries(results):
        if "reason" in entry and entry["outcome"] != "holds":
            click.echo(
                f"{entry['id']}, {'measured' if entry.get('measurement') else entry['outcome']}: {entry['reason']}"
            )


@click.command()
@click.argument("results", type=click.Path(path_type=Path))
@click.option("--out", type=_folder, help="Folder for the report.  [default: that of RESULTS]")
@_figures_option
@common.force_option
def report(results: Path, out: Path | None, figures: str, force: bool) -> None:
    """Rebuild a report from its results.json."""
    from rctheory.report.pages import read_results, write_report

    folder, found = out or (results if results.is_dir() else results.parent), read_results(results)
    if not force and (there := folder / "results.json").exists():
        same = False
        with suppress(ValueError):
            same = read_results(there) == found
        if not same:
            raise ValueError(f"{there} holds other results: choose another folder with --out, or use --force")
    click.echo(f"report: {write_report(found, folder, figure_format=figures, force=force)}")


@click.command()
@click.argument("claim")
@click.argument("seed", type=click.IntRange(min=0))
@click.option("--kind", help="The control, or the kind of case, that the report names.")
@click.option("--law", help="For Proposition 4.4: the law of the batch.")
@click.option("--size", type=common.Count(), help="For Proposition 4.4: its N.")
@click.option("--draws", type=common.Count(), help="For Proposition 4.4: its length.")
@common.json_option
def replay(claim: str, seed: int, as_json: bool, **batch: Any) -> None:
    """Judge again one trial that a report names. CLAIM is an id of the report, or FILE.py:NAME."""
    from rctheory.claims.verification import replay

    verdict = replay(claim, seed, **batch)
    if as_json:
        # A case can be any object.
        common.print_json(json.loads(json.dumps(verdict.to_dict(), default=repr)))
    else:
        click.echo(verdict)
        if verdict.witness and "case" in verdict.witness:
            click.echo(f"case: {verdict.witness['case']}")
    common.exit_with(verdict.outcome)
