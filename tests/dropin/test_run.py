"""`rasterpipe run` as a wrapper of commands."""

import json
import os
import signal
import sys
import venv

import pytest

from rasterpipe import dropin

PYTHON = sys.executable


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill $$", -signal.SIGTERM)])
def test_the_status_is_the_commands_own(shell, script, status):
    assert shell.run("sh", "-c", script).returncode == status


def test_options_after_the_command_are_its_own(shell):
    done = shell(PYTHON, "-m", "rasterpipe", "run", "echo", "-h", "--", "compare", "é b")
    assert done.stdout == "-h -- compare é b\n"


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [("no-such-thing", 127, "command not found"), ("./probe.py", 126, "-- python ./probe.py")],
)
def test_a_command_that_cannot_start(shell, name, status, words):
    done = shell.run(name)
    assert done.returncode == status
    assert words in done.stderr


def test_the_command_inherits_only_what_the_manual_lists(shell):
    def variables(done):
        return dict(line.split("=", 1) for line in done.stdout.split("\0") if line)

    own = {"MUJOCO_GL": "disable", "LD_LIBRARY_PATH": "/a:/b", "LANG": "C", "LC_ALL": ""}
    before = variables(shell("env", "-0", **own))
    after = variables(shell.run("env", "-0", VISPY_GL_LIB="/usr/lib/libGL.so.1", **own))
    folder = after[dropin.FOLDER]
    paths = {"LD_LIBRARY_PATH": f"{folder}:/a:/b", "PYTHONPATH": folder, dropin.FOLDER: folder}
    assert after == dropin.HEADLESS_SWITCHES | before | paths
    twice = shell.run(PYTHON, "-m", "rasterpipe", "run", "env", "-0", **own)
    assert variables(twice) == after
    signals = "grep", "^Sig[IB]", "/proc/self/status"
    assert shell.run(*signals).stdout == shell(*signals).stdout


def test_the_users_own_start_up_code_and_search_path_are_kept(shell):
    shell.write("mine/sitecustomize.py", "MINE = True")
    script = "import sys, sitecustomize; print(sitecustomize.MINE, *sys.path)"
    found = shell.script(script, PYTHONPATH="mine")
    assert "/stand-ins-" in found.pop(2)
    assert found == shell.script(script, under_run=False, PYTHONPATH="mine")
    assert found[0] == "True"


def test_nothing_heavy_is_imported_until_opengl_is_used(shell):
    script = """
        import sys
        print(*sys.modules)
        import ctypes, ctypes.util
        egl = ctypes.CDLL(ctypes.util.find_library("EGL"))
        assert egl.eglGetProcAddress(b"glClear") and not egl.eglGetProcAddress(b"malloc")
        assert (egl.eglGetCurrentContext(), egl.eglGetError()) == (0, 0x3000)
        assert ctypes.CDLL("libGL.so").glGetError() == 0
        assert not {"numpy", "llvmlite"} & sys.modules.keys()
    """
    plain = shell.script("import sys; print(*sys.modules)", under_run=False)
    assert set(shell.script(script)) - set(plain) <= {"sitecustomize", "_ctypes"}


def test_moderngl_needs_no_settings_and_loads_nothing_of_the_systems(shell):
    script = """
        import moderngl
        ctx = moderngl.create_context(standalone=True)
        moderngl.init_context()  # This finds the current context.
        print(ctx.info["GL_VENDOR"], moderngl.get_context().info["GL_VENDOR"], ctx.error)
        print(*{line.split()[-1] for line in open("/proc/self/maps") if "/libGL" in line})
    """
    *answers, libraries = " ".join(shell.script(script)).split(maxsplit=3)
    assert answers == ["rasterpipe", "rasterpipe", "GL_NO_ERROR"]
    assert all("/stand-ins-" in path for path in libraries.split())


def test_child_pythons_draw_on_rasterpipe(shell):
    script = """
        import multiprocessing, subprocess, sys, probe
        if __name__ == "__main__":
            for method in ("fork", "spawn", "forkserver"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.apply(probe.renderer), flush=True)
            subprocess.run([sys.executable, "-I", "probe.py"])
    """
    assert shell.script(script) == ["rasterpipe"] * 4


def test_another_environment_borrows_the_driver(shell):
    venv.create(shell.folder / "bare", symlinks=True)
    done = shell.run("bare/bin/python", "probe.py")
    assert (done.stdout, done.stderr) == ("rasterpipe\n", "")


def test_a_python_of_another_version_is_told_what_it_needs(shell):
    venv.create(shell.folder / "bare", symlinks=True)
    script = """
        import importlib.machinery, probe
        importlib.machinery.EXTENSION_SUFFIXES = [".cpython-399.so"]
        print(probe.renderer())
    """
    done = shell.run("bare/bin/python", shell.write("other.py", script))
    assert done.stdout == "none\n"
    assert done.stderr.count("Install the same version of rasterpipe for") == 1


def test_a_preloaded_system_driver_is_refused(shell, monkeypatch):
    monkeypatch.setenv("LD_PRELOAD", "libm.so.6:/usr/lib/libGL.so.1")
    with pytest.raises(dropin.CannotInstall, match=r"LD_PRELOAD loads /usr/lib/libGL\.so\.1"):
        dropin.environment()


def test_our_own_command_still_reaches_the_system_driver(shell, mesa_environment):
    info = PYTHON, "-m", "rasterpipe", "info", "--json", "--driver", "system"
    assert json.loads(shell.run(*info, **mesa_environment).stdout)["renderer"][:8] == "llvmpipe"


def test_the_python_interface_refuses_the_system_driver(shell):
    shell.write("a.frag", "#version 330\nout vec4 c; void main() { c = vec4(1); }")
    done = shell.run(
        PYTHON, "-c", "import rasterpipe; rasterpipe.render('a.frag', driver='system')"
    )
    assert "out of reach, since rasterpipe stands in for it" in done.stderr


def test_a_read_only_home_and_cache_will_do(shell):
    nowhere = os.path.join(os.devnull, "cache")
    done = shell.run(
        PYTHON, "probe.py", HOME=nowhere, RASTERPIPE_CACHE_DIR=nowhere, TMPDIR=shell.folder
    )
    assert (done.stdout, done.stderr) == ("rasterpipe\n", "")
