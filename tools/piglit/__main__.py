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

from tools.drivers import DriverProcess
from tools.piglit import parser_tests, shader_tests, suite
from tools.piglit.suite import Outcome

TIMEOUT = 120
REFERENCE_RESULTS = Path(__file__).parents[2] / ".ci" / "cache" / "piglit-llvmpipe.json"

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
    """Run those shader tests that llvmpipe passes in a core profile."""
    known = json.loads(REFERENCE_RESULTS.read_text()) if REFERENCE_RESULTS.exists() else {}
    with DriverProcess("new") as llvmpipe, DriverProcess("rasterpipe") as ours:
        reference = known.setdefault(llvmpipe(lambda ctx: ctx.info["GL_VERSION"]), {})

        def run(name: str, path: Path) -> Outcome:
            if name not in reference:
                reference[name] = isolated(llvmpipe, path)
            status, detail = reference[name]
            return isolated(ours, path) if status == "pass" else Outcome("skip", detail)

        try:
            report(folders or suite.CORE, suite.SHADER_SUFFIXES, sample, match, run)
        finally:
            REFERENCE_RESULTS.parent.mkdir(parents=True, exist_ok=True)
            REFERENCE_RESULTS.write_text(json.dumps(known, indent=0))


def isolated(process: DriverProcess, path: Path) -> Outcome:
    def limited(ctx: moderngl.Context) -> Outcome:
        faulthandler.dump_traceback_later(TIMEOUT, exit=True)
        try:
            return shader_tests.run(ctx, path)
        finally:
            faulthandler.cancel_dump_traceback_later()

    try:
        return process(limited)
    except BrokenProcessPool:
        return Outcome("fail", f"crashed, or ran for over {TIMEOUT} s")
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
