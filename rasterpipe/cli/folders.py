"""`rasterpipe compare` on two folders, and the report that any comparison may write."""

from pathlib import Path

import click

from rasterpipe.cli.options import Status
from rasterpipe.compare import Tolerance
from rasterpipe.compare.folders import list_files, pair, pictures_by_name
from rasterpipe.compare.verdict import Failure
from rasterpipe.errors import InputError
from rasterpipe.report import Finding, ReportFolder, write_page


def fresh_report(path: Path, inputs: list[Path]) -> ReportFolder:
    """Clear the last run's report, unless that is what is being compared."""
    for each in inputs:
        if path.resolve() == (each.resolve() if each.is_dir() else each.resolve().parent):
            raise InputError(f"{path}: this holds an input; give --report another folder")
    report = ReportFolder(path)
    report.clear()
    return report


def finish_report(report: ReportFolder, findings: list[Finding], compared: int) -> None:
    click.echo(f"wrote {click.format_filename(write_page(report, findings, compared))}")


def compare_folders(expected: Path, actual: Path, tolerance: Tolerance, output: Path) -> Status:
    """Print each pair that fails. A file that cannot be read does not stop the rest."""
    sides = []
    for folder in (expected, actual):
        files = list_files(folder, leave_out=output)
        sides.append(pictures_by_name(folder, files))
        if others := len(files) - len(sides[-1]):
            name = click.format_filename(folder)
            click.echo(f"warning: {name}: files passed over as not pictures: {others}", err=True)
    pairs = pair(*sides)
    if not pairs:
        raise InputError(f"there are no pictures in {expected} or in {actual}")
    report = fresh_report(output, [expected, actual])
    findings = []
    status = Status.FINE
    for each in pairs:
        try:
            failure = each.judge(tolerance)
        except InputError as error:
            failure, status = Failure(str(error)), Status.BAD_INPUT
        if failure:
            status = max(status, Status.PICTURES_DIFFER)
            click.echo(click.format_filename(f"{each.name}: {failure.headline}"))
            findings.append(failure.save(report, each.name))
    if findings:
        finish_report(report, findings, len(pairs))
    matching = f"{len(pairs) - len(findings)} of {len(pairs)} pictures match"
    click.echo(f"{'FAIL' if findings else 'PASS'}: {matching}")
    return status
