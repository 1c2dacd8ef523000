"""Meshes, matrices and textures for the programs whose libraries have none."""

from typing import Any

import numpy as np


def perspective(degrees: float, aspect: float, near: float, far: float) -> Any:
    focal = 1 / np.tan(np.radians(degrees) / 2)
    matrix = np.diag([focal / aspect, focal, (far + near) / (near - far), 0])
    matrix[2, 3], matrix[3, 2] = 2 * far * near / (near - far), -1
    return matrix


def look_at(eye: Any, target: Any = (0, 0, 0)) -> Any:
    back = np.subtract(eye, target) / np.linalg.norm(np.subtract(eye, target))
    right = np.cross((0, 1, 0), back)
    right /= np.linalg.norm(right)
    matrix = np.identity(4)
    matrix[:3, :3] = right, np.cross(back, right), back
    matrix[:3, 3] = -matrix[:3, :3] @ eye
    return matrix


def orbit(frame: int, radius: float, height: float) -> Any:
    """Return an eye that swings to and fro, so that frames differ but cost the same."""
    angle = 0.7 + 0.1 * np.sin(frame / 5)
    return np.array([radius * np.sin(angle), height, radius * np.cos(angle)])


def columns(matrix: Any) -> bytes:
    return bytes(matrix.T.astype("f4").tobytes())


def surface(points: Any) -> tuple[Any, Any]:
    """From a grid of points, return rows of position, normal and texture place, and triangles."""
    rows, across = points.shape[:2]
    normals = np.cross(np.gradient(points, axis=0), np.gradient(points, axis=1))
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    places = np.dstack(np.meshgrid(np.linspace(0, 1, across), np.linspace(0, 1, rows)))
    first = np.arange(rows * across).reshape(rows, across)[:-1, :-1, None]
    corners = first + np.array([0, across, 1, 1, across, across + 1])
    vertices = np.dstack([points, normals, places]).reshape(-1, 8)
    return vertices.astype("f4"), corners.reshape(-1, 3).astype("u4")


def torus(radius: float, tube: float, segments: int) -> tuple[Any, Any]:
    u, v = np.meshgrid(*(np.linspace(0, 2 * np.pi, n + 1) for n in (segments, segments // 2)))
    ring = radius + tube * np.cos(v)
    return surface(np.dstack([ring * np.cos(u), tube * np.sin(v), ring * np.sin(u)]))


def land(side: float, relief: float, cells: int) -> tuple[Any, Any]:
    x, z = np.meshgrid(*[np.linspace(-side / 2, side / 2, cells + 1)] * 2)
    y = np.sin(1.3 * x) * np.cos(1.1 * z) + 0.4 * np.sin(2.9 * x + 2.3 * z)
    return surface(np.dstack([x, relief * y, z]))


def planks(side: int) -> Any:
    """Return a wooden texture, as RGBA."""
    x, y = np.meshgrid(*[np.arange(side) / side * 2 * np.pi] * 2)
    grain = 0.8 + 0.12 * np.sin(24 * y + 2 * np.sin(3 * x)) + 0.08 * np.sin(5 * y)
    grain *= np.minimum(1, 0.4 + 6 * np.abs(np.sin(2 * y)))
    return np.dstack([230 * grain, 170 * grain, 110 * grain, 255 + 0 * grain]).astype("u1")
