"""`rasterpipe run`: a command whose OpenGL is rasterpipe."""

import click


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run_command(command: tuple[str, ...]) -> int:
    """Run a command, and have its Python programs draw on rasterpipe.

    \b
        rasterpipe run -- python draw.py
        rasterpipe run -- pytest

    The command takes this one's place, so signals and the exit status are its own.
    """
    from rasterpipe.dropin.launch import execute

    return execute(command)
