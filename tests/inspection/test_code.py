"""The code and the reports that `rasterpipe shader` writes."""

import re
import subprocess
import sys

import llvmlite.binding as llvm
import pytest

from rasterpipe.inspection import kernels, linting
from rasterpipe.jit import compiler, host
from tools.references import ROOT


def defined(module):
    module.verify()
    return [function.name for function in module.functions if not function.is_declaration]


@pytest.mark.parametrize("level", range(4))
def test_text_and_bitcode_parse_back(shader, folder, level):
    both, wanted = f"sky.vert sky.frag -O{level}", ["shade_vertices", "shade_fragments"]
    before, after = (shader(f"{both} --emit {form}").out for form in ("llvm", "llvm-opt"))
    shader(f"{both} -o sky.bc")
    assert defined(llvm.parse_assembly(before)) == defined(llvm.parse_assembly(after)) == wanted
    assert defined(llvm.parse_bitcode((folder / "sky.bc").read_bytes())) == wanted
    assert (before == after) == (level < 2)


def test_the_object_file_is_the_one_that_rendering_runs(shader, folder):
    program = linting.link([linting.check(folder / "sky.frag", linting.Dialect())])
    (used,), target = kernels.of_program(program, ["fragment"]), host.host_target()
    real = compiler.translate(used.kernel.source(used.key, target), target, 1, "obj")
    shader("sky.frag -O1 -o sky.o")

    def instructions(image):
        sections = llvm.ObjectFileRef.from_data(image).sections()
        return [section.data() for section in sections if section.is_text()]

    assert instructions((folder / "sky.o").read_bytes()) == instructions(real) != []


def test_names_come_from_the_glsl(shader, folder):
    assert "vec2 glow = mul(uv, add(gain, 1.0))" in shader("sky.frag --emit ir").out
    text = shader("sky.frag --emit llvm").out
    assert all(re.search(rf"%{name}_\d+ = ", text) for name in (r"glow\.x", r"uv\.y", "haze"))


def test_no_name_can_upset_llvm(shader, folder):
    names = ["entry", "v1", "v2", "p0", "label", "define", "x" * 1000]
    body = "".join(f"float {name} = t = sin(t); if (t > 0.5) t += {name};" for name in names)
    main = f"void main() {{ float t = gl_FragCoord.x; {body} gl_FragColor = vec4(t); }}"
    (folder / "a.frag").write_text(main)
    assert defined(llvm.parse_assembly(shader("a.frag --emit llvm").out)) == ["shade_fragments"]


@pytest.mark.parametrize(
    ("cpu", "present", "absent"),
    [
        ("x86-64", "%xmm", "%ymm"),
        ("haswell", "%ymm", "%zmm"),
        ("x86-64-v4", "%zmm", ".4s"),
        ("neoverse-n1", ".4s", "%xmm"),
    ],
)
def test_the_vectors_follow_the_cpu(shader, cpu, present, absent):
    assembly = shader(f"sky.frag --emit asm --cpu {cpu}").out
    assert present in assembly and absent not in assembly


def test_each_step_is_printed_and_counted(shader):
    printed = shader("sky.frag --passes sroa,fold,dead-code --print-after-all --stats --emit ir")
    steps = ["link", "fold", "dead-code", "trace", "mark-live", "widen", "emit", "sroa", "generate"]
    assert (
        re.findall(r"^; \*\*\* kernel 1, shade_fragments, after (\S+)", printed.err, re.M) == steps
    )
    rows = re.findall(r"^  (?:ir|graph|llvm|machine) +(\S+)(.*)", printed.err, re.M)
    assert [name for name, _ in rows] == steps
    assert "sin 1" in dict(rows)["link"] and "sin -1" in dict(rows)["dead-code"]
    assert "mul(uv, 3.0)" in printed.out
    assert "unused" not in printed.out and "discard" not in printed.out


def test_a_scene_lists_the_same_kernels_cold_and_warm(folder, monkeypatch):
    def run(*words):
        scene = [ROOT / "scenes/filtering.toml", "--size", "16x16"]
        command = [sys.executable, "-m", "rasterpipe", "shader", *scene, *words]
        return subprocess.check_output(command, text=True)

    monkeypatch.setenv("RASTERPIPE_CACHE_DIR", str(folder / "cache"))
    rows = [line.split() for line in run().splitlines()[2:]]
    names = [row[1] for row in rows]
    assert {"shade_vertices", "shade_fragments", "rasterize", "sample_texture"} <= set(names)
    assert all(int(row[3]) > 0 for row in rows)
    warm = defined(llvm.parse_assembly(run("-k", "all", "--emit", "llvm")))
    assert [re.sub(r"_\d+$", "", name) for name in warm if "." not in name] == names
