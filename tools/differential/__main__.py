"""python -m tools.differential: compare random cases with the newer llvmpipe."""

import sys

import click

import rasterpipe
from tools.differential.runner import FAMILIES, compare, variants
from tools.drivers import DriverProcess


@click.command(help=__doc__)
@click.argument("families", nargs=-1, type=click.Choice(list(FAMILIES)))
@click.option("--variants", "count", default=1000, help="Shaders and states to compile.")
@click.option("--draws", default=10, help="Cases for each variant, with other data.")
@click.option("--first", default=0, help="The variant to start from, in each family.")
def main(families: tuple[str, ...], count: int, draws: int, first: int) -> None:
    failed = 0
    with DriverProcess("new") as reference:
        for cases in variants(count, draws, families or list(FAMILIES), first):
            ctx = rasterpipe.create_context()
            verdicts = compare(ctx, reference, cases)
            ctx.release()
            failed += len(verdicts)
            for case, verdict in list(verdicts.items())[:1]:
                click.echo(f"{case} {FAMILIES[case.family].describe(case)}")
                click.echo(f"    {len(verdicts)} of {draws} draws; in the first, {verdict}")
    click.echo(f"{failed} of {count * draws} cases differ")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
