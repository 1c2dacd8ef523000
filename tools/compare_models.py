"""Run `rasterpipe compare` on every model under a folder, against the system's driver.

python -m tools.compare_models FOLDER [OPTIONS OF COMPARE...]

For the newer llvmpipe, put `python -m tools.mesa new` in front.
"""

import subprocess
import sys
from pathlib import Path

from rasterpipe.scene.options import MODEL_SUFFIXES


def main(arguments: list[str]) -> int:
    if not arguments:
        sys.exit(__doc__)
    folder, *options = arguments
    paths = sorted(
        path for path in Path(folder).rglob("*") if path.suffix.lower() in MODEL_SUFFIXES
    )
    if not paths:
        sys.exit(f"error: there are no models under {folder}")
    failed = 0
    for path in paths:
        # A process for each, so that a crash of the system's driver costs one model only.
        command = [sys.executable, "-m", "rasterpipe", "compare", *options, "--", str(path)]
        run = subprocess.run(command, capture_output=True, text=True)
        failed += run.returncode != 0
        print("FAIL" if run.returncode else "PASS", path.relative_to(folder))
        lines = (run.stdout + run.stderr).splitlines()
        details = (line for line in lines if not line.startswith(("A:", "B:", "PASS", "FAIL")))
        print("".join(f"     {line}\n" for line in details), end="", flush=True)
    print(f"{len(paths) - failed} of {len(paths)} models match")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
