import signal
import subprocess
from pathlib import Path

from rasterpipe.batch import watching
from tests.batch.inputs import COMMAND, flat, red, started, wait_for
from tests.scene.helpers import write


def test_watch_follows_includes_errors_and_new_files():
    write("in/a.frag", '#include "parts/color.inc"')
    write("in/parts/color.inc", flat(1))
    write("in/steady.frag", flat(9))
    log = Path("log")

    def becomes(name, level):
        wait_for(lambda: Path(name).exists() and red(name) == level)

    command = [*COMMAND, "in", "-o", "in", "--size", "8x8", "--watch"]
    with log.open("w") as file, started(command, stdout=file, stderr=subprocess.STDOUT) as watch:
        becomes("in/a.png", 1)
        write("in/parts/.new", flat(2))
        Path("in/parts/.new").replace("in/parts/color.inc")  # As editors save.
        becomes("in/a.png", 2)
        write("in/parts/color.inc", '#include "later.inc"')
        wait_for(lambda: "1 failed" in log.read_text())
        assert red("in/a.png") == 2
        write("in/parts/later.inc", flat(3))
        becomes("in/a.png", 3)
        write("in/b.frag", flat(4))
        becomes("in/b.png", 4)
        watch.send_signal(signal.SIGINT)
        assert watch.wait(60) == 130
    assert log.read_text().count("wrote in/steady.png") == 1
    assert "Traceback" not in log.read_text()


def test_a_file_saved_just_as_a_run_begins_counts_as_changed():
    for _ in range(50):
        began = watching._file_time()
        write("late.inc", "")
        assert watching._stamp(Path("late.inc"), began) != watching._stamp(Path("late.inc"))
