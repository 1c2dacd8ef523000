"""The stand-in libraries, their folder, and calls that cannot be served."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rasterpipe.dropin import exports, folder
from rasterpipe.errors import CannotInstall

PYTHON = sys.executable


@pytest.fixture
def places(tmp_path, monkeypatch):
    """The cache and the temporary folder, which are then the only choices."""
    first, second = tmp_path / "outer" / "cache", tmp_path / "temporary"
    first.parent.mkdir(0o755)
    monkeypatch.setattr(folder, "_parents", lambda: iter([first, second]))
    return first, second


@pytest.fixture
def compile_c(shell):
    if not (shutil.which("cc") or os.environ.get("CI")):
        pytest.skip("there is no C compiler")

    def build(output, source, *options):
        """Link against an empty libGL.so.1, as a program that was built elsewhere is."""
        names = "glClear", "glFinish", "glGetError", "eglGetDisplay", "eglGetProcAddress"
        shell.write("gl.c", "".join(f"void {name}() {{}}" for name in names))
        shell.write("client.c", "".join(f"long {name}();" for name in names) + source)
        for arguments in (
            ("gl.c", "-shared", "-o", "linked.so", "-Wl,-soname,libGL.so.1"),
            ("client.c", "linked.so", "-o", output, "-Wl,-z,now", *options),
        ):
            subprocess.run(
                ["cc", "-std=gnu11", "-w", "-fPIC", *arguments], cwd=shell.folder, check=True
            )

    return build


def test_every_name_of_every_library_resolves(shell):
    script = """
        import ctypes
        from rasterpipe.dropin import exports
        names = [name for group in exports.GROUPS for name in group]
        for library in map(ctypes.CDLL, exports.LIBRARIES):
            found = {name: ctypes.cast(library[name], ctypes.c_void_p).value for name in names}
            assert len(set(found.values())) == len(names)
            assert all(hasattr(library, name) for name in exports.ALIASES)
            assert not hasattr(library, "glNoSuchThing")
    """
    assert shell.script(script) == []
    assert exports.ALIASES["glBindFramebufferEXT"] == "glBindFramebuffer"


def test_other_interfaces_and_a_missing_context_are_each_reported_once(shell):
    script = """
        import ctypes, probe
        gl, osmesa = ctypes.CDLL("libGL.so.1"), ctypes.CDLL("libOSMesa.so")
        for _ in range(2):
            print(gl.glXGetCurrentContext(), gl.glXQueryVersion(0, 0, 0), gl.glXIsDirect(0, 0))
            print(osmesa.OSMesaCreateContext(0, 0), gl.glCreateProgram())
            probe.renderer()
            ctypes.CDLL("libEGL.so").eglReleaseThread()
    """
    done = shell.run(PYTHON, shell.write("script.py", script))
    assert done.stdout.split() == ["0"] * 10
    glx, osmesa, context = done.stderr.splitlines()
    assert "glXQueryVersion failed: there is no GLX" in glx
    assert "there is no OSMesa" in osmesa
    assert "glCreateProgram did nothing, as this thread has no current context" in context


def test_a_program_that_is_not_python_loads_and_is_told_why_it_has_no_opengl(shell, compile_c):
    compile_c("client", "int main() { return 40 + eglGetDisplay(0) + glGetError(); }")
    done = shell.run("./client")
    assert done.returncode == 40
    assert done.stderr.count("the driver runs only inside Python programs") == 1


def test_a_c_library_gets_our_calls_and_its_caller_their_exceptions(shell, compile_c):
    """The library's own search path names another libGL, as in a conda environment."""
    source = """
        #include <signal.h>
        long frame(void) { raise(SIGINT); glClear(0x4000); glFinish(); return glGetError(); }
        int found;
        void load(void) { raise(SIGINT); found = eglGetProcAddress("glClear") == (long) glClear; }
        long refused(void) { return glClear(1), glGetError(); }
    """
    compile_c("client.so", source, "-shared", f"-Wl,--disable-new-dtags,-rpath,{shell.folder}")
    shutil.copy(shell.folder / "linked.so", shell.folder / "libGL.so.1")
    script = """
        import ctypes, logging, probe
        logging.disable()
        client = ctypes.CDLL("./client.so")
        probe.renderer()
        print(hex(client.refused()))
        try:
            client.frame()
            len("the next line")
        except KeyboardInterrupt:
            print("interrupted", probe.renderer())
        try:
            client.load()
            len("the next line")
        except KeyboardInterrupt:
            print("found", ctypes.c_int.in_dll(client, "found").value)
    """
    assert shell.script(script) == ["0x501", "interrupted", "rasterpipe", "found", "1"]


def test_a_failure_to_start_is_raised_in_the_caller_who_may_try_again(shell):
    script = """
        import sys, probe
        class Interrupter:
            def find_spec(self, name, *_):
                if name == "rasterpipe.egl.dispatch":
                    sys.meta_path.remove(self)
                    raise KeyboardInterrupt
        sys.meta_path.insert(0, Interrupter())
        try:
            probe.renderer()
        except KeyboardInterrupt:
            print("interrupted", probe.renderer())
    """
    assert shell.script(script) == ["interrupted", "rasterpipe"]


def test_a_c_client_that_goes_on_after_a_failure_to_start_gets_zeros(shell):
    script = "import moderngl; moderngl.create_context(standalone=True)"
    done = shell.run(PYTHON, "-c", script, RASTERPIPE_VECTOR_BITS=7)
    assert done.returncode == 1
    assert "RASTERPIPE_VECTOR_BITS must be" in done.stderr
    assert done.stderr.endswith("failed (0x0)\n")


def test_a_failure_on_a_thread_with_no_python_is_printed(shell):
    script = """
        import ctypes
        libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
        start = ctypes.CDLL("libEGL.so.1").eglGetDisplay
        libc.pthread_create(ctypes.byref(thread), None, start, None)
        libc.pthread_join(thread, None)
    """
    done = shell.run(PYTHON, shell.write("script.py", script), RASTERPIPE_VECTOR_BITS=7)
    assert done.returncode == 0
    assert "RASTERPIPE_VECTOR_BITS must be" in done.stderr


def test_finalisers_may_tidy_up_while_python_shuts_down(shell):
    script = """
        import ctypes, os, probe
        class Window:
            def __init__(self):
                egl = ctypes.CDLL("libEGL.so.1")
                self.calls = os.write, egl.glFinish, egl.eglReleaseThread, egl.eglGetError
            def __del__(self):
                write, finish, release, error = self.calls
                finish()
                write(1, b"%d %x" % (release(), error()))
        probe.renderer()
        window = Window()
    """
    assert shell.script(script) == ["1", "3000"]


def test_damaged_files_are_written_again(places):
    made = Path(folder.prepare())
    (made / "libGL.so.1").unlink()
    (made / exports.CORE).write_bytes(b"half")
    (made / "sitecustomize.py").chmod(0o666)
    assert Path(folder.prepare()) == made
    found = {path.name: path.read_bytes() for path in made.iterdir()}
    assert found == folder.contents(os.uname().machine)
    assert all(path.stat().st_mode & 0o077 == 0 for path in (made, *made.iterdir()))


@pytest.mark.parametrize("levels_up", [0, 1, 2])
def test_a_folder_that_others_can_change_is_not_used(places, levels_up):
    made = Path(folder.prepare())
    assert made.parent == places[0]
    [made, *made.parents][levels_up].chmod(0o777)
    assert Path(folder.prepare()).parent == places[1]
    places[1].chmod(0o777)
    with pytest.raises(CannotInstall, match=r"(?s)set RASTERPIPE_CACHE_DIR.*others can write"):
        folder.prepare()


def test_a_name_that_would_split_a_search_path_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "_parents", lambda: iter([tmp_path / "a:b", tmp_path / "é f"]))
    assert Path(folder.prepare()).parent.name == "é f"
