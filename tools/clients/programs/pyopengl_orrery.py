"""PyOpenGL, in the old style: an orrery, with Begin and End, lists, arrays, lights and fog."""

from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import numpy as np
from OpenGL import GL

from . import pbuffer, shapes

# The radius of the orbit, the planet's size, and its colour.
PLANETS = (
    (1.2, 0.18, (0.8, 0.7, 0.6)),
    (1.9, 0.3, (0.3, 0.5, 1.0)),
    (2.6, 0.24, (1.0, 0.4, 0.2)),
    (3.5, 0.45, (0.9, 0.8, 0.5)),
)


def compile_ball() -> int:
    ball: int = GL.glGenLists(1)
    GL.glNewList(ball, GL.GL_COMPILE)
    for band in pairwise(np.linspace(0, np.pi, 17)):
        GL.glBegin(GL.GL_QUAD_STRIP)
        for around in np.linspace(0, 2 * np.pi, 33):
            for down in band:
                point = np.sin(down) * np.sin(around), np.cos(down), np.sin(down) * np.cos(around)
                GL.glNormal3f(*point)
                GL.glVertex3f(*point)
        GL.glEnd()
    GL.glEndList()
    return ball


def set_up(aspect: float) -> None:
    GL.glMatrixMode(GL.GL_PROJECTION)
    GL.glFrustum(-0.4 * aspect, 0.4 * aspect, -0.4, 0.4, 1, 40)
    GL.glMatrixMode(GL.GL_MODELVIEW)
    for switch in (GL.GL_DEPTH_TEST, GL.GL_LIGHT0, GL.GL_COLOR_MATERIAL, GL.GL_NORMALIZE):
        GL.glEnable(switch)
    GL.glMaterialfv(GL.GL_FRONT, GL.GL_SPECULAR, (0.6, 0.6, 0.6, 1))
    GL.glMaterialf(GL.GL_FRONT, GL.GL_SHININESS, 30)
    GL.glEnable(GL.GL_FOG)
    GL.glFogi(GL.GL_FOG_MODE, GL.GL_EXP2)
    GL.glFogf(GL.GL_FOG_DENSITY, 0.07)
    GL.glFogfv(GL.GL_FOG_COLOR, (0.05, 0.05, 0.15, 1))
    GL.glClearColor(0.05, 0.05, 0.15, 1)
    texels = shapes.planks(256)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_GENERATE_MIPMAP, True)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, 3, 256, 256, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, texels)


def draw_table() -> None:
    GL.glEnable(GL.GL_TEXTURE_2D)
    GL.glColor3f(0.8, 0.8, 0.8)
    GL.glBegin(GL.GL_QUADS)
    for x, z in ((-1, -1), (-1, 1), (1, 1), (1, -1)):
        GL.glTexCoord2f(x, z)
        GL.glVertex3f(4.5 * x, -1, 4.5 * z)
    GL.glEnd()
    GL.glDisable(GL.GL_TEXTURE_2D)
    GL.glColor3ub(210, 170, 60)
    for radius, _, _ in PLANETS:
        GL.glBegin(GL.GL_LINE_LOOP)
        for angle in np.linspace(0, 2 * np.pi, 48, endpoint=False):
            GL.glVertex3f(radius * np.cos(angle), 0, radius * np.sin(angle))
        GL.glEnd()


def draw_ring(vertices: Any, corners: Any) -> None:
    GL.glPushClientAttrib(GL.GL_CLIENT_VERTEX_ARRAY_BIT)
    GL.glEnableClientState(GL.GL_VERTEX_ARRAY)
    GL.glEnableClientState(GL.GL_NORMAL_ARRAY)
    GL.glVertexPointer(3, GL.GL_FLOAT, 0, vertices[:, :3].copy())
    GL.glNormalPointer(GL.GL_FLOAT, 0, vertices[:, 3:6].copy())
    GL.glDrawElements(GL.GL_TRIANGLES, corners.size, GL.GL_UNSIGNED_INT, corners)
    GL.glPopClientAttrib()


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    pbuffer.open_context(width, height)
    set_up(width / height)
    ball, ring = compile_ball(), shapes.torus(1.6, 0.1, 48)
    for frame in count():
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        GL.glLoadIdentity()
        GL.glTranslatef(0, 0.6, -9.5)
        GL.glRotatef(32, 1, 0, 0)
        GL.glRotatef(20, 0, 1, 0)
        GL.glLightfv(GL.GL_LIGHT0, GL.GL_POSITION, (0, 3, 2, 1))
        draw_table()
        GL.glPushAttrib(GL.GL_LIGHTING_BIT)
        GL.glEnable(GL.GL_LIGHTING)
        for number, (radius, size, color) in enumerate(((0, 0.6, (1, 0.9, 0.3)), *PLANETS)):
            GL.glPushMatrix()
            GL.glRotatef(80 * number + 3 * frame / (1 + radius), 0, 1, 0)
            GL.glTranslatef(radius, 0, 0)
            GL.glScalef(size, size, size)
            GL.glColor3fv(color)
            GL.glCallList(ball)
            if number == len(PLANETS):
                GL.glRotatef(25, 0, 0, 1)
                draw_ring(*ring)
            GL.glPopMatrix()
        GL.glPopAttrib()
        yield {"color": pbuffer.read(width, height)}
