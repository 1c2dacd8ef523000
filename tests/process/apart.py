"""Running a test's body in a process of its own, and work that never ends."""

import os
import signal
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import moderngl

import rasterpipe
from rasterpipe.device import workers
from tools.soak import Picture

STAGES = ("vertex", "geometry", "fragment")
_SOURCES = {
    "vertex": "void main() { gl_Position = vec4(0, 0, 0, 1); LOOP gl_Position.x += x - 1; }",
    "geometry": """layout(points) in; layout(points, max_vertices = 1) out;
        void main() { LOOP gl_Position = gl_in[0].gl_Position * x; EmitVertex(); }""",
    "fragment": "out vec4 o; void main() { LOOP o = vec4(x); }",
}


def apart(function, *arguments, environment=os.environ, status=0, **settings):
    """Call a module's function in a new process, which must say nothing on standard error."""
    root, name = Path(__file__).parents[2], function.__name__
    module = Path(function.__code__.co_filename).relative_to(root).with_suffix("")
    script = f"from {'.'.join(module.parts)} import {name}; {name}(*{arguments!r})"
    settings = {f"RASTERPIPE_{key}": str(each) for key, each in ({"THREADS": 3} | settings).items()}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", script]
    done = subprocess.run(
        command, env={**environment, **settings}, cwd=root, capture_output=True, timeout=300
    )
    assert (done.returncode, done.stderr.decode()) == (status, ""), done.stderr.decode()
    return done.stdout.decode()


def in_child(work):
    """Fork, and require `work` to succeed there."""
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(120)
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == 0, f"the child ended with {status}"


def draw_anew(number=0):
    ctx = rasterpipe.create_context()
    Picture(ctx, number).show()
    ctx.release()
    return number


def looping(ctx, stage):
    """Return a function that draws, and that never ends if its step is 0."""
    loops = "float x = 0; while (x < 1) for (int i = 0; i < 2; i++) x += step;"
    sources = {
        f"{name}_shader": "#version 330\nuniform float step;\n"
        + source.replace("LOOP", loops if name == stage else "float x = 1;")
        for name, source in _SOURCES.items()
    }
    program, target = ctx.program(**sources), ctx.simple_framebuffer((200, 200))
    array = ctx.vertex_array(program, [])
    target.use()
    ctx.point_size = 200

    def draw(step=0.0):
        program["step"] = step
        array.render(moderngl.POINTS, 5000)
        return target.read()

    assert set(draw(0.5)) == {255}
    return draw


def wait_until_drawing():
    while not any(pool.employed for pool in workers._pools):
        threading.Event().wait(0.005)


def stick_a_thread(ctx, stage="fragment"):
    threading.Thread(target=looping(ctx, stage), daemon=True).start()
    wait_until_drawing()
