"""Draw every scene and benchmark frame in each set-up, and compare with the committed hashes."""

import argparse
import sys
import tempfile
import time
from fnmatch import fnmatchcase
from pathlib import Path

from tools.hashes import pictures, record, setups


def update(names: list[str], folder: Path) -> None:
    outcome = setups.run(setups.SetUp(), names, folder)
    if outcome.failure:
        sys.exit(f"error: {outcome.failure}")
    old = record.read()
    new = old.updated(outcome.hashes, pictures.names())
    new.write()
    print(f"{len(old.differing(outcome.hashes))} hashes are new or changed.")
    if new.edition != old.edition:
        print(f'Add an entry to CHANGELOG.md that begins "{new.mention}" and says what changes.')


def check(name: str, setup: setups.SetUp, names: list[str], folder: Path) -> bool:
    start = time.monotonic()
    outcome = setups.run(setup, names, folder / (setup.cache_of or name))
    differing = record.read().differing(outcome.hashes)
    same, seconds = len(outcome.hashes) - len(differing), time.monotonic() - start
    print(f"{name:18} {same} of {len(names)} same, {seconds:.0f} s ({outcome.machine})")
    for problem in filter(None, [*(f"{each} differs" for each in differing), outcome.failure]):
        print(f"    {problem}")
    sys.stdout.flush()
    return not (differing or outcome.failure)


def main() -> None:
    known = setups.everything()
    parser = argparse.ArgumentParser("python -m tools.hashes", description=__doc__)
    add = parser.add_argument
    add("pictures", nargs="*", default=["*"], help="such as planet, 'small/*' or 'work/msaa*'")
    add(
        "--in",
        dest="setups",
        nargs="+",
        default=["default"],
        metavar="SET-UP",
        help=", ".join(known) + "; or patterns",
    )
    add("--emulate-full", action="store_true", help="draw the full scale under qemu too")
    add("--update", action="store_true", help="record what the default set-up draws")
    options = parser.parse_args()

    for pattern in options.pictures:
        if not pictures.names([pattern]):
            parser.error(f'no picture matches "{pattern}"')
    chosen: set[str | None] = set()
    for pattern in options.setups:
        if not (matches := [name for name in known if fnmatchcase(name, pattern)]):
            parser.error(f'no set-up matches "{pattern}"')
        chosen.update(matches, (known[name].cache_of for name in matches))
    names = pictures.names(options.pictures)
    emulated = [name for name in names if options.emulate_full or name.startswith("small/")]

    with tempfile.TemporaryDirectory() as folder:
        if options.update:
            return update(names, Path(folder))
        passed = [
            check(name, setup, emulated if setup.emulated else names, Path(folder))
            for name, setup in known.items()
            if name in chosen
        ]
    sys.exit(None if all(passed) else record.ADVICE)


if __name__ == "__main__":
    main()
