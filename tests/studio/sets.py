"""Small models, and a plain way to photograph them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from rasterpipe.scene import maths, models
from rasterpipe.scene.models.model import (
    Image,
    Map,
    Material,
    Model,
    Node,
    Primitive,
    Sampler,
    Stage,
)
from rasterpipe.scene.studio import Look, Moment, Shot, Studio, Subject, View

# It sees from -1 to 1 in x and y, from z = 5.
FRONT = View(maths.look_at((0, 0, 5), (0, 0, 0), (0, 1, 0)), maths.orthographic(2, 1, 1, 9))
WHITE_ROOM = Look(np.ones((4, 8, 3), np.float32), tone_mapping="none")
NEAREST = Sampler("nearest", "nearest", None)


def singles(rows):
    return np.array(rows, np.float32)


def square(size=1.0, z=0.0, **material):
    """It faces +z, and shows a picture upright."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    return Primitive(
        singles([[x * size, y * size, z] for x, y in corners]),
        np.array([0, 1, 2, 0, 2, 3], np.uint32),
        material=Material(**{"metallic": 0.0, **material}),
        normals=singles([[0, 0, 1]] * 4),
        uvs={0: singles(corners * [0.5, -0.5] + 0.5)},
    )


def ball(**material):
    down, around = np.meshgrid(np.linspace(0, 0.5, 17), np.linspace(0, 1, 33), indexing="ij")
    (ring, y), (x, z) = maths.sincos(down), maths.sincos(around)
    points = singles(maths.vectors(ring * x, y, ring * z).reshape(-1, 3))
    first = np.arange(17 * 33).reshape(17, 33)[:-1, :-1].reshape(-1, 1)
    indices = (first + np.array([0, 33, 34, 0, 34, 1])).ravel().astype(np.uint32)
    uvs = {0: singles(maths.vectors(around, 2 * down).reshape(-1, 2))}
    return Primitive(points, indices, material=Material(**material), normals=points, uvs=uvs)


def picture(rows, sampler=NEAREST, **settings):
    return Map(Image("picture", np.array(rows, np.uint8)), sampler, **settings)


def model(*items):
    nodes = tuple(each if isinstance(each, Node) else Node(primitives=(each,)) for each in items)
    return Model(Path("made.glb"), nodes, (Stage("", tuple(range(len(nodes)))),))


def moment(subject, time=0.0):
    return Moment(models.pose(subject, time))


def expose(ctx, studio, shot, size=(16, 16), samples=0):
    """Return premultiplied pixels, top row first, over transparent black."""
    drawn = ctx.framebuffer(
        ctx.renderbuffer(size, samples=samples), ctx.depth_renderbuffer(size, samples=samples)
    )
    resolved = ctx.framebuffer(ctx.renderbuffer(size))
    studio.prepare(shot)
    drawn.use()
    drawn.clear()
    studio.draw(shot, drawn)
    ctx.copy_framebuffer(resolved, drawn)
    pixels = np.frombuffer(resolved.read(components=4), np.uint8).reshape(size[1], size[0], 4)
    assert ctx.error == "GL_NO_ERROR"
    return pixels[::-1].astype(int)


def photograph(ctx, *items, look=WHITE_ROOM, size=(16, 16), samples=0, **settings):
    subject = model(*items)
    studio = Studio(ctx, [Subject(subject)], look)
    shot = replace(Shot(FRONT, (moment(subject),)), **settings)
    pixels = expose(ctx, studio, shot, size, samples)
    studio.release()
    return pixels


def srgb(linear):
    """Return the byte, unrounded, that stores an amount of light."""
    linear = np.asarray(linear, float)
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
