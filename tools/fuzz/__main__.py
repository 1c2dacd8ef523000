"""Fuzz one of our readers: `python -m tools.fuzz glsl|scene|gltf|mesh [FOLDER...]`."""

import shutil
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import click

from tools.fuzz.case import Fuzzer
from tools.fuzz.models import Gltfs, Meshes
from tools.fuzz.running import Caps, Fault, trials
from tools.fuzz.scenes import Scenes
from tools.fuzz.shaders import Shaders

FUZZERS: dict[str, type[Fuzzer]] = {"glsl": Shaders, "scene": Scenes, "gltf": Gltfs, "mesh": Meshes}
_KEPT_OF_A_KIND = 3
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.argument("reader", type=click.Choice(list(FUZZERS)))
@click.argument("folders", nargs=-1, type=_FOLDER)
@click.option("--minutes", default=10.0, help="Stop after this much CPU time.")
@click.option("--cases", type=int, help="Stop after this many cases instead.")
@click.option("--seed", default=1)
@click.option("--seconds", default=20.0, help="The CPU time that one case may take.")
@click.option("--megabytes", default=2048, help="The memory that the cases may take.")
@click.option("--keep", default="build/fuzz", type=Path, help="Where failing cases are saved.")
@click.option("--replay", type=_FOLDER, help="Try one saved case in this process.")
def main(
    reader: str,
    folders: tuple[Path, ...],
    minutes: float,
    cases: int | None,
    seed: int,
    seconds: float,
    megabytes: int,
    keep: Path,
    replay: Path | None,
) -> None:
    """Damage our own samples and those in FOLDERS. Anything but a clear error is a fault."""
    fuzzer = FUZZERS[reader](folders)
    if replay:
        print(fuzzer.replay(replay))
        return
    outcomes, faults, spent = Counter[str](), Counter[str](), 0.0
    with closing(trials(fuzzer, seed, Caps(seconds, megabytes))) as run:
        for number, trial in enumerate(run, 1):
            if isinstance(fault := trial.result, Fault):
                faults[fault.kind] += 1
                if faults[fault.kind] <= _KEPT_OF_A_KIND:
                    saved = keep / f"{reader}-{trial.seed}"
                    trial.folder.mkdir(exist_ok=True)
                    shutil.copytree(trial.folder, saved, dirs_exist_ok=True)
                    (saved / "report.txt").write_text(fault.report, encoding="utf-8")
                    print(f"{saved}: {fault.kind}", flush=True)
            else:
                outcomes[fault] += 1
            before, spent = spent, spent + trial.seconds / 60
            is_done = number == cases if cases else spent > minutes
            if is_done or int(spent) > int(before):
                tally = ", ".join(f"{count:,} {name}" for name, count in outcomes.most_common())
                progress = f"{number:,} cases in {spent:.1f} CPU minutes"
                print(f"{progress}: {tally}, {faults.total()} faults", flush=True)
            if is_done:
                break
    for kind, count in faults.most_common():
        print(f"{count:6} {kind}")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
