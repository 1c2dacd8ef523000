"""`rasterpipe.install()` and `pytest --rasterpipe`."""

import sys

import pytest


def test_it_covers_this_process_and_its_children_and_may_be_repeated(shell):
    script = """
        import ctypes.util, glcontext, os, subprocess, sys, rasterpipe, probe
        rasterpipe.install()
        assert not {"numpy", "llvmlite"} & sys.modules.keys()
        before = dict(os.environ), list(sys.meta_path)
        import moderngl
        print(moderngl.create_context(standalone=True).info["GL_VENDOR"], flush=True)
        rasterpipe.install()
        assert (dict(os.environ), sys.meta_path) == before
        print(probe.renderer(), flush=True)
        subprocess.run([sys.executable, "probe.py"])
    """
    assert shell.script(script, under_run=False) == ["rasterpipe"] * 3


@pytest.mark.parametrize("library", ["libEGL.so.1", "libGL.so.1"])
def test_it_says_when_it_is_too_late(shell, mesa_environment, library):
    script = f"""
        import ctypes, os, rasterpipe
        ctypes.CDLL("{library}")
        before = dict(os.environ)
        try:
            rasterpipe.install()
        except rasterpipe.InputError as error:
            print(error)
        assert os.environ == before
    """
    message = " ".join(shell.script(script, under_run=False))
    assert library.removesuffix(".1") in message
    assert "is already loaded" in message


def test_nothing_changes_for_a_program_that_has_not_asked(shell, mesa_environment):
    script = """
        import os, sys, probe
        before = dict(os.environ), list(sys.meta_path)
        import rasterpipe
        rasterpipe.create_context()
        assert (dict(os.environ), sys.meta_path) == before
        print(probe.renderer())
    """
    variables = mesa_environment | {"EGL_PLATFORM": "surfaceless"}
    assert shell.script(script, under_run=False, **variables) == ["llvmpipe"]


@pytest.mark.parametrize("options", [[], ["-p", "xdist", "-n", "1"]])
def test_the_pytest_option_acts_before_conftest_is_imported(shell, options):
    shell.write("conftest.py", "import ctypes; ctypes.CDLL('libEGL.so').rasterpipe_slots")
    shell.write("test_a.py", "import probe\ndef test_a(): assert probe.renderer() == 'rasterpipe'")
    command = sys.executable, "-m", "pytest", "-p", "rasterpipe.pytest_plugin", "--rasterpipe"
    done = shell(*command, *options, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
    assert "1 passed" in done.stdout, done.stdout + done.stderr
