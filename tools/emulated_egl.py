"""Draw through the stand-in libraries for AArch64, under qemu.

python -m tools.emulated_egl
"""

import subprocess
import sys

from tools.hashes import machines
from tools.hashes.pictures import ROOT

# It passes through each branch of the machine code: before the driver starts, and after.
PROGRAM = """
import ctypes, os, tempfile, rasterpipe
from rasterpipe.dropin import exports, folder

with tempfile.NamedTemporaryFile() as file:  # This copy cannot see that the process has a Python.
    image = folder.contents("aarch64")[exports.CORE].replace(b"Py_IsInit", b"No_IsInit")
    file.write(image.replace(exports.CORE.encode(), exports.CORE.upper().encode()))
    file.flush()
    assert ctypes.CDLL(file.name).eglGetError() == ctypes.CDLL(file.name).eglGetError() == 0

rasterpipe.install()
assert ctypes.CDLL("libEGL.so").eglGetError() == 0x3000
assert ctypes.CDLL("libEGL.so").eglGetProcAddress(b"glClear")
import moderngl

ctx = moderngl.create_context(standalone=True)
target = ctx.simple_framebuffer((1, 1))
target.use()
target.clear(0.2, 0.4, 0.6)
print(os.uname().machine, ctx.info["GL_VENDOR"], *target.read())
"""


def main() -> None:
    command = [*machines.aarch64(), "-c", PROGRAM]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    refusals = done.stderr.count("runs only inside Python programs")
    if (done.returncode, done.stdout, refusals) != (0, "aarch64 rasterpipe 51 102 153\n", 1):
        sys.exit(f"error: it ended with status {done.returncode}\n{done.stdout}{done.stderr}")
    print("the stand-ins work on AArch64")


if __name__ == "__main__":
    main()
