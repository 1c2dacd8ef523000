"""The textures that piglit's scripts can ask for, and their parameters."""

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

TARGETS = {"1D": GL.TEXTURE_1D, "2D": GL.TEXTURE_2D, "Rect": GL.TEXTURE_RECTANGLE}
_RGBW = np.array([(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)], "f4")
_PARAMETERS = {
    "compare_func": GL.TEXTURE_COMPARE_FUNC,
    "depth_mode": GL.DEPTH_TEXTURE_MODE,
    "min": GL.TEXTURE_MIN_FILTER,
    "mag": GL.TEXTURE_MAG_FILTER,
}


class TextureCommands:
    gl: Raw
    compatible: bool

    def new_texture(self, unit: str, target: int, wrap: int = GL.CLAMP_TO_EDGE) -> None:
        gl = self.gl
        gl.ActiveTexture(GL.TEXTURE0 + int(unit))
        gl.BindTexture(target, gl.gen("Textures"))
        for name in (GL.TEXTURE_MIN_FILTER, GL.TEXTURE_MAG_FILTER):
            gl.TexParameteri(target, name, GL.NEAREST)
        for name in (GL.TEXTURE_WRAP_S, GL.TEXTURE_WRAP_T, GL.TEXTURE_WRAP_R):
            gl.TexParameteri(target, name, wrap)
        if self.compatible:
            gl.Enable(target)

    def upload(self, level: int, colours: np.ndarray) -> None:
        height, width = colours.shape[:2]
        self.gl.TexImage2D(
            GL.TEXTURE_2D, level, GL.RGBA, width, height, 0, GL.RGBA, GL.FLOAT, colours
        )

    def do_texture_rgbw(self, unit: str, width: str, height: str) -> None:
        self.new_texture(unit, GL.TEXTURE_2D)
        self.upload(0, _RGBW[_quarters(int(width), int(height))])

    def do_texture_rgbw_1D(self, unit: str) -> None:
        self.new_texture(unit, GL.TEXTURE_1D)
        self.gl.TexImage1D(GL.TEXTURE_1D, 0, GL.RGBA, 4, 0, GL.RGBA, GL.FLOAT, _RGBW)

    def do_texture_rgbw_3D(self, unit: str) -> None:
        """The far half is yellow, magenta, cyan and black."""
        far = np.array([(1, 1, 0, 1), (1, 0, 1, 1), (0, 1, 1, 1), (0, 0, 0, 1)], "f4")
        texels = np.array([_RGBW, far])
        self.new_texture(unit, GL.TEXTURE_3D)
        self.gl.TexImage3D(GL.TEXTURE_3D, 0, GL.RGBA, 2, 2, 2, 0, GL.RGBA, GL.FLOAT, texels)

    def do_texture_checkerboard(self, unit: str, level: str, *words: str) -> None:
        first, second = np.array(words[2:], "f4").reshape(2, 4)
        self.new_texture(unit, GL.TEXTURE_2D, GL.CLAMP_TO_BORDER)
        self.gl.TexParameterfv(GL.TEXTURE_2D, GL.TEXTURE_BORDER_COLOR, _RGBW[0])
        colours = np.array([first, second, second, first])
        self.upload(int(level), colours[_quarters(int(words[0]), int(words[1]))])

    def do_texture_miptree(self, unit: str) -> None:
        self.new_texture(unit, GL.TEXTURE_2D)
        self.do_texparameter("2D", "min", "nearest_mipmap_nearest")
        for level, colour in enumerate(_RGBW):
            self.upload(level, np.tile(colour, (8 >> level, 8 >> level, 1)))

    def depth_ramp(self, target: int, unit: str, *size: str) -> None:
        """Depth rises from 0 at the left to 1 at the right."""
        gl, depth, lengths = self.gl, GL.DEPTH_COMPONENT, [int(each) for each in size]
        depths = np.tile(np.linspace(0, 1, lengths[0], dtype="f4"), lengths[1:] or 1)
        self.new_texture(unit, target)
        getattr(gl, f"TexImage{len(size)}D")(target, 0, depth, *lengths, 0, depth, GL.FLOAT, depths)
        gl.TexParameteri(target, GL.TEXTURE_COMPARE_MODE, GL.COMPARE_REF_TO_TEXTURE)
        gl.TexParameteri(target, GL.TEXTURE_COMPARE_FUNC, GL.GREATER)

    def do_texture_shadow1D(self, *words: str) -> None:
        self.depth_ramp(GL.TEXTURE_1D, *words)

    def do_texture_shadow2D(self, *words: str) -> None:
        self.depth_ramp(GL.TEXTURE_2D, *words)

    def do_texture_shadowRect(self, *words: str) -> None:
        self.depth_ramp(GL.TEXTURE_RECTANGLE, *words)

    def do_texparameter(self, target: str, name: str, value: str) -> None:
        if name == "lod_bias":
            self.gl.TexParameterf(TARGETS[target], GL.TEXTURE_LOD_BIAS, float(value))
        else:
            self.gl.TexParameteri(TARGETS[target], _PARAMETERS[name], getattr(GL, value.upper()))


def _quarters(width: int, height: int) -> np.ndarray:
    """Number each texel by its quarter, from 0 at the lower left to 3 at the upper right."""
    y, x = np.indices((height, width))
    return np.asarray((x >= width // 2) + 2 * (y >= height // 2))
