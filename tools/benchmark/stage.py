"""What every workload needs: a target to draw on, programs, meshes, textures and a camera."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from rasterpipe.images import Pixels
from rasterpipe.scene import maths, patterns
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.shapes import Shape

Size = tuple[int, int]
# Draws frame number n. Each frame differs a little, so that no driver can reuse the last.
Draw = Callable[[int], None]

FULL_HD = (1920, 1080)
GLSL = Path(__file__).parent / "glsl"
_STAGES = ("vertex_shader", "fragment_shader", "geometry_shader")


class Chance:
    """Random numbers with the same bits everywhere.

    NumPy promises that of a bit generator only. Its distributions may change between releases, and
    are compiled with fused multiply-adds on some CPUs.
    """

    def __init__(self) -> None:
        self._bits = np.random.PCG64(1)

    def uniform(self, low: float, high: float, shape: int | tuple[int, ...] | None = None) -> Any:
        return low + (high - low) * ((self._bits.random_raw(shape) >> 11) * 2.0**-53)


class Stage:
    """A context with an RGBA8 target. A frame is a clear, a workload's draws and a read-back."""

    def __init__(self, ctx: moderngl.Context, size: Size) -> None:
        self.ctx: Any = ctx
        self.size = size
        self.random = Chance()
        self.pixels: Pixels = np.empty((size[1], size[0], 4), np.uint8)
        self.target = ctx.framebuffer([ctx.renderbuffer(size)])

    def use_depth(self, *, cull: bool = True) -> None:
        depth = self.ctx.depth_renderbuffer(self.size)
        self.target = self.ctx.framebuffer(self.target.color_attachments, depth)
        self.ctx.enable(moderngl.DEPTH_TEST | (moderngl.CULL_FACE if cull else 0))

    def clear(self, target: Any = None) -> None:
        target = target or self.target
        target.use()
        target.clear(0.1, 0.12, 0.16, 1.0)

    def frame(self, draw: Draw, number: int) -> None:
        draw(number)
        self.target.read_into(self.pixels, components=4)

    def program(self, *files: str, defines: str = "", **uniforms: Any) -> Any:
        """Link a vertex, a fragment and perhaps a geometry shader. `defines` is "A B=2"."""
        lines = ["#version 330 core"]
        lines += [f"#define {define.replace('=', ' ')}" for define in defines.split()]
        texts = ("\n".join([*lines, (GLSL / file).read_text()]) for file in files)
        program = self.ctx.program(**dict(zip(_STAGES, texts, strict=False)))
        for name, value in uniforms.items():
            program[name].write(packed(value, program[name].fmt[-1]))
        return program

    def mesh(self, program: Any, shape: Shape, **per_instance: Floats) -> Any:
        """Return a vertex array with one interleaved buffer, as most engines have."""
        columns = {"in_position": shape.positions, "in_normal": shape.normals, "in_uv": shape.uvs}
        content = [self.attributes(program, columns)]
        if per_instance:
            content.append(self.attributes(program, per_instance, "/i"))
        array = self.ctx.vertex_array(program, content, self.ctx.buffer(shape.indices.tobytes()))
        array.instances = max(map(len, per_instance.values()), default=1)
        return array

    def attributes(self, program: Any, columns: dict[str, Floats], rate: str = "") -> Any:
        """Interleave columns into a buffer. The stride is the same whichever the program reads."""
        used = [name for name in columns if program.get(name, None) is not None]
        layout = " ".join(
            f"{rows.shape[1]}{'f4' if name in used else 'x4'}" for name, rows in columns.items()
        )
        return self.ctx.buffer(packed(np.hstack([*columns.values()]))), layout + rate, *used

    def texture(self, pixels: Pixels) -> Any:
        """Return a trilinear, repeating RGBA8 texture."""
        texture = self.ctx.texture(pixels.shape[1::-1], 4, pixels.tobytes())
        texture.build_mipmaps()
        return texture

    def camera(self, position: Any, target: Any = (0, 0, 0), fov: float = 45) -> Floats:
        projection = maths.perspective(fov, self.size[0] / self.size[1], 0.1, 200)
        return maths.product(projection, maths.look_at(position, target, (0, 1, 0)))

    def scatter(self, count: int, extent: Any, scales: tuple[float, float]) -> list[bytes]:
        """Return model matrices at random places within ±extent, turned at random."""
        places = self.random.uniform(-1, 1, (count, 3)) * extent
        turns = self.random.uniform(0, 360, (count, 3))
        return [
            matrix(maths.affine(maths.rotation(turn) * self.random.uniform(*scales), place))
            for place, turn in zip(places, turns, strict=True)
        ]

    def colors(self, count: int) -> Floats:
        return np.asarray(self.random.uniform(0.25, 1, (count, 3)))


def packed(values: Any, code: str = "f") -> bytes:
    return values if isinstance(values, bytes) else np.asarray(values).astype(code).tobytes()


def matrix(rows: Floats) -> bytes:
    return packed(rows.T)


def sway(frame: int) -> Floats:
    """Return a turn of under a degree about y, so that frames differ but cost the same."""
    return maths.affine(maths.rotation((0, frame % 16 * 0.05, 0)), (0, 0, 0))


def swayed(camera: Floats) -> Callable[[int], bytes]:
    """Return the camera's matrix for each frame, worked out ahead of the timing."""
    matrices = [matrix(maths.product(camera, sway(frame))) for frame in range(16)]
    return lambda frame: matrices[frame % 16]


def pattern(name: str, side: int, cells: int, seed: int = 0) -> Floats:
    places = (np.arange(side) + 0.5) * cells / side
    shades = patterns.PATTERNS[name](places[None, :], places[:, None], cells, seed)
    return np.broadcast_to(np.asarray(shades, np.float64), (side, side))


def to_pixels(red: Any, green: Any, blue: Any, alpha: Any = 1.0) -> Pixels:
    channels = np.clip(maths.vectors(red, green, blue, alpha), 0, 1)
    pixels: Pixels = np.rint(channels * 255).astype(np.uint8)
    return pixels


def stonework(side: int, seed: int = 0) -> Pixels:
    """Return a texture with detail at every scale."""
    bricks, grain = pattern("bricks", side, 8, seed), pattern("noise", side, 16, seed)
    return to_pixels(0.25 + 0.7 * bricks * grain, 0.2 + 0.5 * bricks * grain, 0.5 * grain)
