"""arcade: a platform game's level, with its own sprites, a camera, shapes and text."""

from collections.abc import Iterator
from itertools import count
from math import sin
from typing import Any

import arcade
import numpy as np

IMAGES = ":resources:images/"
TILE = 64


def sprites(path: str, places: Any, scale: float = 0.5) -> Any:
    made = arcade.SpriteList()
    for x, y in places:
        made.append(arcade.Sprite(f"{IMAGES}{path}.png", scale, TILE * x, TILE * y))
    return made


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    window = arcade.Window(width, height, "Level 1")
    window.background_color = arcade.color.SKY_BLUE
    scene = arcade.Scene()
    ledges = [(x, 3.5) for x in range(3, 6)] + [(x, 5) for x in range(7, 10)]
    layers = {
        "ground": sprites("tiles/grassMid", [(x, 0.5) for x in range(-2, 14)] + ledges),
        "crates": sprites("tiles/boxCrate_double", [(6, 1.5), (7, 1.5), (7, 2.5)]),
        "coins": sprites("items/coinGold", [(n / 4, 6.2 + sin(n) / 2) for n in range(44)], 0.3),
        "slimes": sprites("enemies/slimeBlue", [(4, 4.5), (9, 1.5)]),
        "player": sprites("animated_characters/robot/robot_idle", [(2, 1.8)], 0.8),
    }
    for name, layer in layers.items():
        scene.add_sprite_list(name, sprite_list=layer)
    camera, screen = arcade.Camera2D(), arcade.Camera2D()
    score = arcade.Text("", 16, height - 32, arcade.color.BLACK, 18)
    for frame in count():
        for coin in layers["coins"]:
            coin.angle += 5
        camera.position = (width / 2 + 40 * sin(frame / 10), height / 2)
        score.text = f"Score: {frame % 100}"
        window.clear()
        with camera.activate():
            arcade.draw_circle_filled(540, 400, 50, arcade.color.YELLOW)
            for x in (60, 330, 560):
                arcade.draw_triangle_filled(x - 220, 0, x + 220, 0, x, 260, (70, 110, 130, 160))
            scene.draw()
            arcade.draw_line(128, 120, 250, 280, arcade.color.RED, 3)
        with screen.activate():
            arcade.draw_lbwh_rectangle_filled(width - 170, height - 32, 110, 16, arcade.color.GREEN)
            arcade.draw_lbwh_rectangle_outline(width - 170, height - 32, 150, 16, (0, 0, 0), 2)
            score.draw()
        pixels = np.asarray(arcade.get_image())
        window.flip()
        yield {"color": pixels}
