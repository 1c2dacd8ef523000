"""`python -m tools.piglit parser` or `shader`: run piglit's tests, and print the pass rates."""

import faulthandler
import json
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import click
import moderngl

from tools import mesa
from tools.drivers import DriverProcess
from tools.piglit import parser_tests, shader_tests, suite
from tools.piglit.suite import Outcome

TIMEOUT = 120
CRASHED = Outcome("fail", f"crashed, or ran for over {TIMEOUT} s")

folders_argument = click.argument("folders", nargs=-1)
sample_option = click.option("--sample", type=int, help="Run this many tests of each folder.")
match_option = click.option("--match", default="", help="Run only tests with this in their name.")


@click.group()
@click.pass_context
def main(context: click.Context) -> None:
    """FOLDERS are piglit's, such as glsl-1.50. The exit status is 1 after an unlisted failure."""
    if not suite.ROOT.is_dir():
        raise click.ClickException("piglit is not installed; try: apt-get install piglit")
    os.environ["RASTERPIPE_CACHE_DIR"] = context.with_resource(tempfile.TemporaryDirectory())


@main.command()
@folders_argument
@sample_option
@match_option
def parser(folders: tuple[str, ...], sample: int | None, match: str) -> None:
    """Compile the parser tests."""
    folders = folders or (*suite.DESKTOP, *suite.ES, "glslparsertest")
    report(folders, suite.PARSER_SUFFIXES, sample, match, lambda _, path: parser_tests.run(path))


@main.command()
@folders_argument
@sample_option
@match_option
def shader(folders: tuple[str, ...], sample: int | None, match: str) -> None:
    """Run those shader tests that llvmpipe passes."""
    with DriverProcess("new") as llvmpipe, DriverProcess("rasterpipe") as ours:
        reference = Reference(llvmpipe)

        def run(name: str, path: Path) -> Outcome:
            expected = reference.run(name, path)
            if expected.status != "pass":
                return Outcome("skip", expected.detail)
            outcome = isolated(ours, path)
            return Outcome("fail", outcome.detail) if outcome.status == "skip" else outcome

        report(folders or (*suite.DESKTOP, *suite.ES), suite.SHADER_SUFFIXES, sample, match, run)


class Reference:
    """llvmpipe's outcomes. Those that will not change, passes and crashes, are noted in a file."""

    def __init__(self, process: DriverProcess) -> None:
        self.process = process
        version = process(lambda ctx: ctx.info["GL_VERSION"]).partition("Mesa ")[2].split()[0]
        self.notes = mesa.CACHE / f"piglit-llvmpipe-{version}.jsonl"
        self.notes.touch()
        lines = self.notes.read_text(encoding="utf-8").splitlines()
        self.known = {name: Outcome(*outcome) for name, outcome in map(json.loads, lines)}

    def run(self, name: str, path: Path) -> Outcome:
        if name in self.known:
            return self.known[name]
        outcome = isolated(self.process, path)
        if outcome.status == "pass" or outcome == CRASHED:
            with self.notes.open("a", encoding="utf-8") as notes:
                print(json.dumps([name, outcome]), file=notes)
        return outcome


def isolated(process: DriverProcess, path: Path) -> Outcome:
    def limited(ctx: moderngl.Context) -> Outcome:
        faulthandler.dump_traceback_later(TIMEOUT, exit=True)
        try:
            return shader_tests.run(ctx, path)
        finally:
            faulthandler.cancel_dump_traceback_later()

    try:
        return (process if shader_tests.profile(path) == "core" else process.compatible)(limited)
    except BrokenProcessPool:
        return CRASHED
    except Exception as error:
        return Outcome("fail", f"raised {error!r}")


def report(
    folders: Iterable[str],
    suffixes: tuple[str, ...],
    sample: int | None,
    match: str,
    run: Callable[[str, Path], Outcome],
) -> None:
    surprises = 0
    for folder in folders:
        tests = {name: path for name, path in suite.find(folder, suffixes).items() if match in name}
        counts: Counter[str] = Counter()
        for name, path in suite.sample(tests, sample).items():
            outcome = run(name, path)
            counts[outcome.status] += 1
            if outcome.status == "fail" and not suite.excuse(name, outcome):
                surprises += 1
                click.echo(f"FAIL {name}: {outcome.detail}")
        passed, ran = counts["pass"], counts["pass"] + counts["fail"]
        rate = f" ({passed / ran:.2%})" if ran else ""
        click.echo(f"{folder}: {passed} of {ran} pass{rate}, {counts['skip']} skipped")
    sys.exit(1 if surprises else 0)


if __name__ == "__main__":
    main()
