"""LLVM functions that give a native entry the default floating-point mode, and then undo that.

`@mode.enter` returns the caller's mode, for `@mode.leave`. Writing the register is slow, so a
caller who is in the default mode already pays only for reading it.
"""

from rasterpipe.jit.host import Target

MXCSR_DEFAULT = 0x1F80  # All exceptions masked, round to nearest, denormals kept.
_MXCSR_FLAGS = 0x3F  # They record exceptions, and change no result.

_X86 = """
declare void @llvm.x86.sse.stmxcsr(ptr)
declare void @llvm.x86.sse.ldmxcsr(ptr)
define internal i64 @mode.get() {
  %place = alloca i32
  call void @llvm.x86.sse.stmxcsr(ptr %place)
  %register = load i32, ptr %place
  %mode = zext i32 %register to i64
  ret i64 %mode
}
define internal void @mode.set(i64 %mode) {
  %place = alloca i64
  store i64 %mode, ptr %place
  call void @llvm.x86.sse.ldmxcsr(ptr %place)
  ret void
}
"""
_AARCH64 = """
declare i64 @llvm.aarch64.get.fpcr()
declare void @llvm.aarch64.set.fpcr(i64)
"""


def definitions(target: Target) -> str:
    if target.is_x86:
        access, get, put, default, flags = _X86, "mode.get", "mode.set", MXCSR_DEFAULT, _MXCSR_FLAGS
    else:
        access, default, flags = _AARCH64, 0, 0
        get, put = "llvm.aarch64.get.fpcr", "llvm.aarch64.set.fpcr"

    def set_unless_default(wanted: object) -> str:
        return f"""
  %controls = and i64 %mode, {~flags}
  %usual = icmp eq i64 %controls, {default}
  br i1 %usual, label %done, label %change
change:
  call void @{put}(i64 {wanted})
  br label %done
done:"""

    return f"""{access}
define internal i64 @mode.enter() {{
  %mode = call i64 @{get}(){set_unless_default(default)}
  ret i64 %mode
}}
define internal void @mode.leave(i64 %mode) {{{set_unless_default("%mode")}
  ret void
}}
"""
