"""The optimisation levels, and the forms that a kernel can be shown in."""

import subprocess
import sys

import pytest

from rasterpipe import settings
from rasterpipe.jit import compiler, host

ROUNDABOUT = compiler.Source(
    """
define i32 @same(i32 %x) {
  %place = alloca i32
  store i32 %x, ptr %place
  %y = load i32, ptr %place
  ret i32 %y
}""",
    ["same"],
)
COUNT_COMPILED = """
import rasterpipe
from rasterpipe.jit import compiler
rasterpipe.create_context().simple_framebuffer((4, 4)).read()
print(compiler.compiled.total())
"""


def translated(level, form):
    return compiler.translate(ROUNDABOUT, host.host_target(), level, form)


@pytest.mark.parametrize("level", range(4))
def test_only_the_higher_levels_run_the_optimiser(level):
    assert b"alloca" in translated(level, "llvm")
    assert (b"alloca" in translated(level, "llvm-opt")) == (level < 2)


def test_each_form_is_what_it_says():
    assert translated(2, "bc").startswith(b"BC\xc0\xde")
    assert translated(2, "obj").startswith(b"\x7fELF")
    assert b"same:" in translated(2, "asm")


def test_each_level_has_its_own_cache_entries(monkeypatch, tmp_path):
    def compiled(level):
        monkeypatch.setenv("RASTERPIPE_OPT_LEVEL", level)
        return int(subprocess.check_output([sys.executable, "-c", COUNT_COMPILED]))

    monkeypatch.setenv("RASTERPIPE_CACHE_DIR", str(tmp_path))
    assert compiled("") == compiled("0") > 0
    assert compiled("1") == 0


@pytest.mark.parametrize("text", ["4", "-1", "fast", "1.0"])
def test_a_bad_level_is_named(monkeypatch, text):
    monkeypatch.setenv("RASTERPIPE_OPT_LEVEL", text)
    with pytest.raises(settings.SettingError, match="RASTERPIPE_OPT_LEVEL"):
        settings.opt_level()
