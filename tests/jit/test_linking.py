"""Machine code works wherever the system finds room for it."""

import subprocess
import sys

# Code reaches its constants by offsets of 32 bits or so. This leaves one page free on the near side
# of a wider reservation, so a linker that maps each section by itself puts them out of reach.
ACROSS_A_GAP = """
import ctypes, mmap
from rasterpipe.jit import codegen, compiler, host, system

TEXT = '''
@table = private constant [2 x i32] [i32 5, i32 7]
define i32 @look_up(i64 %index) {
  %place = getelementptr i32, ptr @table, i64 %index
  %entry = load i32, ptr %place
  ret i32 %entry
}'''
image = codegen.Job(TEXT, host.host_target(), 2, True).result()
first = compiler.Code("look_up", {}, image)

near = system.Pages(mmap.PAGESIZE)
gap = mmap.mmap(-1, 8 << 30, mmap.MAP_PRIVATE, prot=0)
filled = [system.Pages(mmap.PAGESIZE)]
while abs(filled[-1].address - near.address) < 8 << 30:
    filled.append(system.Pages(mmap.PAGESIZE))
del near

code = compiler.Code("look_up", {}, image)
print(ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int64)(code.address)(1))
"""


def test_code_finds_its_constants_when_free_pages_are_far_apart():
    done = subprocess.run([sys.executable, "-c", ACROSS_A_GAP], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("7\n", "")
