"""What the compatibility profile's state does around shaders, as a key for linking."""

from __future__ import annotations

from msgspec import Struct, structs

from rasterpipe.glsl.reflection import Linked


class Emulation(Struct, frozen=True):
    """The defaults are OpenGL's first state. Values, such as the planes, are uniforms."""

    alpha_test: str | None = None  # How alpha must compare with gl_AlphaReference, as in "gequal".
    alpha_in_bytes: bool = False  # Both are rounded to 8 bits first, like the colour buffer.
    clip_planes: int = 0  # A bit for each enabled gl_ClipPlane.
    two_sided: bool = False  # Back faces take the back colours.
    flat: bool = False  # For colours that no shader gives an interpolation.
    clamp_vertex: bool = True
    clamp_fragment: bool = False
    coord_replace: int = 0  # A bit for each gl_TexCoord that gl_PointCoord replaces.
    polygon_stipple: bool = False  # By the rows of gl_PolygonStipple; the left pixel is bit 31.
    line_stipple: bool = False  # By gl_LineStipple.
    smooth_points: bool = False  # They become discs, with their coverage in alpha.

    def fitted(self, linked: Linked) -> Emulation:
        """Drop what cannot matter to a program that has all its stages, to save variants."""
        program, used = linked.program, linked.legacy_varyings
        if program is None or not {"vertex", "fragment"} <= linked.stages:
            return self
        coloured = any(name.endswith("Color") for name in used)
        has_distances = (program.geometry or program.vertex).clip_distances > 0
        return structs.replace(
            self,
            alpha_in_bytes=self.alpha_in_bytes and self.alpha_test is not None,
            clip_planes=0 if has_distances else self.clip_planes,
            two_sided=self.two_sided and any(name.startswith("gl_Back") for name in used),
            flat=self.flat and coloured,
            clamp_vertex=self.clamp_vertex or not coloured,
            coord_replace=self.coord_replace if "gl_TexCoord" in used else 0,
        )
