"""Small OBJ, STL and PLY files."""

import struct

from tests.models.building import TRIANGLE

CORNERS = "v 0 0 0\nv 1 0 0\nv 0 1 0\n"
OBJ = f"""# A comment that ends in C:\\
mtllib my materials.mtl
{CORNERS}vt 0 0
vt 1
vt 0 0.25 0
vn 0 0 1
o the lid
usemtl Old Wood
s 1
f -3/-3/-1 2/2/1 \\
  3/3/1 # The only face.
g wire
usemtl plain
l 1 2 3
"""
MTL = """newmtl Old Wood
Kd 0.5 0.5 0.5
Ns 100
d 1
map_Kd -s 2 3 1 -o 0.5 -clamp on Maps\\wood grain.PNG
newmtl plain
"""
STL = """solid vertex of a part
facet normal 0 0 0
 outer loop
  vertex 0 0 0
  VERTEX 1.0E+00 0 0
  vertex 0 1 0
 endloop
endfacet
endsolid vertex of a part
"""


def binary_stl(header=b""):
    corners = [x for corner in TRIANGLE for x in corner]
    return struct.pack("<80sI12fH", header, 1, 0, 0, 0, *corners, 0)


def ply(format, faces=([0, 1, 2],)):
    header = f"""ply
format {format} 1.0
element vertex 4
property float x
property float y
property double z
property uchar red
property uchar green
property uchar blue
element face {len(faces)}
property short quality
property list uchar int vertex_indices
end_header
"""
    rows = [("ffdBBB", [*corner, 255, 0, 0]) for corner in [*TRIANGLE, [1, 1, 0]]]
    rows += [(f"hB{len(face)}i", [-1, len(face), *face]) for face in faces]
    if format == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = "<" if "little" in format else ">"
    return header.encode() + b"".join(struct.pack(order + kinds, *row) for kinds, row in rows)
