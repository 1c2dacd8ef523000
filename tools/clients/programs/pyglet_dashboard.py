"""pyglet: a dashboard of shapes, sprites and text, in one batch."""

from collections.abc import Iterator
from itertools import count
from math import cos, sin
from typing import Any

import numpy as np
import pyglet

from . import shapes

BLUE, AMBER, PANEL = (80, 160, 255), (255, 180, 60), (38, 44, 60)


def coin() -> Any:
    texels = shapes.planks(64)
    radius = np.hypot(*np.mgrid[-31.5:32, -31.5:32])
    texels[..., 3] = 255 * np.clip((31 - radius) / 2, 0, 1)
    image = pyglet.image.ImageData(64, 64, "RGBA", texels.tobytes())
    image.anchor_x = image.anchor_y = 32
    return image


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    # Left to choose, Mesa gives a headless window 16 bits a pixel.
    config = pyglet.gl.Config(red_size=8, green_size=8, blue_size=8, depth_size=24)
    window = pyglet.window.Window(width, height, visible=False, config=config)
    pyglet.gl.glClearColor(0.07, 0.08, 0.11, 1)
    batch = pyglet.graphics.Batch()
    back, middle, front = ({"batch": batch, "group": pyglet.graphics.Group(n)} for n in range(3))
    draw = pyglet.shapes
    fixed = [
        draw.RoundedRectangle(x, y, 296, 196, 12, color=PANEL, **back)
        for x in (16, 328)
        for y in (16, 228)
    ]
    fixed += [
        pyglet.text.Label("Pumping station", 20, 442, font_size=20, **front),
        draw.Arc(476, 300, 90, angle=180, thickness=12, color=BLUE, **middle),
        draw.Star(476, 300, 16, 8, 6, color=AMBER, **front),
        draw.BezierCurve((32, 40), (120, 330), (190, -60), (296, 190), thickness=3, **middle),
        draw.Circle(110, 110, 56, color=(*BLUE, 110), **front),
        draw.Sector(210, 100, 60, angle=250, color=(*AMBER, 140), **front),
    ]
    bars = [draw.Rectangle(32 + 17 * n, 244, 12, 10, color=BLUE, **middle) for n in range(16)]
    needle = draw.Line(476, 300, 476, 380, thickness=4, color=AMBER, **middle)
    reading = pyglet.text.Label("", 476, 250, anchor_x="center", font_size=14, **front)
    image = coin()
    coins = [
        pyglet.sprite.Sprite(image, 362 + 25 * (n % 10), 52 + 31 * (n // 10), **middle)
        for n in range(50)
    ]
    for frame in count():
        for n, bar in enumerate(bars):
            bar.height = 90 + 70 * sin(n / 2 + frame / 10)
        angle = 1.5 + sin(frame / 10)
        needle.x2, needle.y2 = 476 + 80 * cos(angle), 300 + 80 * sin(angle)
        reading.text = f"{angle:.2f} bar"
        for n, sprite in enumerate(coins):
            sprite.update(rotation=7 * n + frame, scale=0.55 + 0.2 * sin(n))
        window.switch_to()
        window.clear()
        batch.draw()
        shot = pyglet.image.get_buffer_manager().get_color_buffer().get_image_data()
        pixels = np.frombuffer(shot.get_data("RGBA", 4 * width), "u1").reshape(height, width, 4)
        window.flip()
        yield {"color": pixels[::-1, :, :3]}
