"""`qurious study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from qurious._toml import read_toml
from qurious.cli import _options as shared
from qurious.cli._progress import progress_bars
from qurious.cli._terminal import aligned, note, say, show
from qurious.workflows import studies

if TYPE_CHECKING:
    from qurious.report.study import Findings

_MOST_ERRORS = 5


def study(
    file: Annotated[Path, Argument(metavar="FILE", help="The study, as TOML.")],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the results go. Default: FILE's name + -run."),
    ] = None,
    jobs: shared.Jobs = -1,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace another study's results in DIR.")
    ] = False,
    as_json: shared.Json = False,
) -> None:
    """Compare data sets, models, strategies and devices over many seeds.

    Writes DIR/report.html, DIR/runs.csv and DIR/figures. The same command again does only the runs
    that are missing. The exit status is 1 if any run failed. The shortest FILE is one line:

    data = ["wine"]
    """
    read_toml(file)  # a missing or broken file need not wait for the imports
    if jobs != 1 and scheduler is None:
        studies.preload_workers()
    folder = out or Path(f"{file.stem}-run")
    try:
        with progress_bars("runs") as update:
            result = studies.Study.from_toml(file).run(
                folder,
                n_jobs=jobs,
                scheduler=scheduler,
                force=force,
                on_note=note,
                on_progress=lambda done, total: update("Study", done, total),
            )
    except KeyboardInterrupt as interruption:
        say("Stopped. Finished runs are saved, and the same command does the rest.")
        for text in getattr(interruption, "__notes__", ()):
            say(text)
        raise Exit(130) from None

    found, report, runs = result.to_dict(), folder / "report.html", folder / "runs.csv"
    if as_json:
        show(found | {"report_path": str(report), "runs_path": str(runs)})
    else:
        tables = [_describe(findings) for findings in result.findings if findings.methods]
        counts = f"{found['runs']:,} runs, of which {found['resumed']:,} were already saved."
        devices = "".join(f" Device: {each}." for each in dict.fromkeys(found["devices"].values()))
        show("\n\n".join([*tables, f"{counts}{devices}\nWrote {report} and {runs}"]))
    if result.failures:
        say(f"Error: {found['failed']:,} of {found['runs']:,} runs failed; {runs} lists them.")
        for error, count in list(result.failures.items())[:_MOST_ERRORS]:
            say(f"  {count:,} of {error}")
        raise Exit(1)


def _describe(findings: "Findings") -> str:
    gains = {pair.method: pair.difference for pair in findings.pairs if pair.role == "random"}
    main, second = findings.metric.main, findings.metric.second
    target = main.shown(findings.target).replace(".0%", "%")
    table = [[findings.title, main.heading, second.heading, f"Labels to {target}", "Never"]]
    bounded = any(gap.final.has_bounds for gap in gains.values())
    table[0].append(f"Gain over random{' (95%)' * bounded}" if gains else "")
    for method in findings.ranked:
        reach, gain = findings.reaches[method]["labels"], ""
        if gap := gains.get(method):
            mean, low, high = (f"{100 * figure:+.1f}" for figure in gap.final)
            gain = f"{mean} ({low} to {high})" if gap.final.has_bounds else mean
        labels = f"{reach.median.estimate:,.0f}".replace("inf", "never")
        score = main.shown(method.accuracy.estimate)
        other = second.shown(method.second.estimate) if method.second else "-"
        table.append([findings.name(method), score, other, labels, f"{reach.never:.0%}", gain])
    if findings.majority is not None:
        table.append(["always the commonest class", f"{findings.majority:.1%}"])
    if winner := findings.winner:
        return f"{aligned(table)}\n\n{winner.headline}\n{winner.evidence}"
    return aligned(table)
