"""`rasterpipe cache`: the folder of compiled code."""

import click

from rasterpipe import settings
from rasterpipe.errors import InputError


@click.command()
@click.argument("action", type=click.Choice(["show", "dir", "clear"]), default="show")
@click.option("--json", "as_json", is_flag=True, help="Show it as JSON.")
def cache(action: str, as_json: bool) -> None:
    """Show or clear the cache of compiled code.

    `dir` prints only its folder. `clear` deletes only the files that rasterpipe wrote.
    """
    folder = settings.cache_dir().absolute()
    name = click.format_filename(folder)
    if action == "dir":
        click.echo(name)
        return

    from rasterpipe.files import distrust
    from rasterpipe.jit.cache import MAX_BYTES, contents, size, trim

    entries = contents(folder)
    used = sum(map(size, entries.values()))
    if action == "clear":
        trim(folder, 0)
        if left := entries.keys() & contents(folder).keys():
            raise InputError(f"{name}: cannot delete {len(left)} of its {len(entries)} entries")
        click.echo(f"cleared {len(entries)} entries ({used / 2**20:.1f} MiB) from {name}")
    elif as_json:
        import json

        report = {"folder": name, "entries": len(entries), "bytes": used, "limit": MAX_BYTES}
        click.echo(json.dumps(report | {"unused_because": distrust(folder)}, indent=2))
    else:
        click.echo(f"Folder: {name}\nEntries: {len(entries)}")
        click.echo(f"Size: {used / 2**20:.1f} MiB, of at most {MAX_BYTES // 2**20} MiB")
        if reason := distrust(folder):
            click.echo(f"Not in use: {reason}")
