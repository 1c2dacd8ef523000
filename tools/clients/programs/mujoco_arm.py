"""MuJoCo: a robot arm among loose parts, seen in colour, depth and segmentation."""

from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

SHAPES = (
    'type="box" size=".06 .05 .04"',
    'type="sphere" size=".06"',
    'type="cylinder" size=".05 .06"',
    'type="mesh" mesh="wedge"',
    'type="capsule" size=".035 .05"',
    'type="ellipsoid" size=".08 .05 .04"',
)

WORLD = """
<mujoco>
  <option timestep=".004"><flag contact="disable" gravity="disable"/></option>
  <visual><global azimuth="135" elevation="-24"/></visual>
  <statistic center="0 0 .35" extent="1.3"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".4 .6 .8" rgb2="0 0 .1" width="256"
      height="256"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".2 .3 .4" rgb2=".1 .2 .3" width="300"
      height="300" mark="edge" markrgb=".8 .8 .8"/>
    <texture name="paint" type="cube" builtin="flat" rgb1=".9 .6 .3" rgb2=".9 .6 .3" width="128"
      height="128" mark="cross" markrgb="1 1 1"/>
    <material name="floor" texture="tiles" texrepeat="4 4" texuniform="true" reflectance=".2"/>
    <material name="link" texture="paint" texuniform="true"/>
    <material name="steel" rgba=".7 .7 .75 1" specular=".9" shininess=".8"/>
    <mesh name="wedge" scale=".07 .07 .1" vertex="-1 -1 0 1 -1 0 1 1 0 -1 1 0 0 -1 1 0 1 1"/>
  </asset>
  <default><joint damping="1" armature=".05"/><position kp="30"/></default>
  <worldbody>
    <light pos="1 -1 3" dir="-.3 .3 -1"/>
    <geom type="plane" size="3 3 .1" material="floor"/>
    <geom type="cylinder" size=".16 .04" pos="0 0 .04" material="steel"/>
    <geom type="box" size=".2 .01 .2" pos="-.3 -.55 .2" rgba=".4 .8 1 .35"/>
    <site name="goal" pos=".45 .2 .5" size=".04" rgba="1 0 0 .5"/>
    <site name="anchor" pos="-.12 0 .1" size=".012"/>
    <body pos="0 0 .1">
      <joint name="waist" axis="0 0 1"/>
      <geom type="cylinder" size=".08 .07" pos="0 0 .05" material="link"/>
      <body pos="0 0 .14">
        <joint name="shoulder" axis="0 1 0"/>
        <geom type="sphere" size=".08" material="steel"/>
        <geom type="capsule" fromto="0 0 0 .1 0 .42" size=".05" material="link"/>
        <body pos=".1 0 .42">
          <joint name="elbow" axis="0 1 0"/>
          <site name="pulley" pos="-.08 0 0" size=".012"/>
          <geom type="sphere" size=".065" material="steel"/>
          <geom type="capsule" fromto="0 0 0 .36 0 0" size=".04" material="link"/>
          <body pos=".4 0 0">
            <joint name="wrist" axis="1 0 0"/>
            <geom type="box" size=".02 .07 .03" material="steel"/>
            <geom type="box" size=".05 .01 .02" pos=".06 .05 0" rgba=".2 .2 .2 1"/>
            <geom type="box" size=".05 .01 .02" pos=".06 -.05 0" rgba=".2 .2 .2 1"/>
          </body>
        </body>
      </body>
    </body>
    {parts}
  </worldbody>
  <tendon><spatial width=".005"><site site="anchor"/><site site="pulley"/></spatial></tendon>
  <actuator>
    <position joint="waist"/><position joint="shoulder"/>
    <position joint="elbow"/><position joint="wrist"/>
  </actuator>
</mujoco>
"""


def part(number: int) -> str:
    angle = number * np.pi / 6
    place = f"{0.7 * np.cos(angle):.3f} {0.7 * np.sin(angle):.3f} .06"
    color = " ".join(f"{0.55 + 0.4 * np.cos(angle + 2.1 * band):.2f}" for band in range(3))
    return f'<body pos="{place}"><freejoint/><geom {SHAPES[number % 6]} rgba="{color} 1"/></body>'


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    model = mujoco.MjModel.from_xml_string(WORLD.format(parts="".join(map(part, range(12)))))
    data = mujoco.MjData(model)
    with mujoco.Renderer(model, height, width) as renderer:
        while True:
            data.ctrl = np.sin(data.time * np.array([1, 2, 3, 4]) + 1) * [1, 0.3, 0.5, 1]
            mujoco.mj_step(model, data, nstep=4)
            renderer.update_scene(data)
            color = renderer.render()
            renderer.enable_depth_rendering()
            depth = renderer.render()
            renderer.disable_depth_rendering()
            renderer.enable_segmentation_rendering()
            objects = renderer.render()[..., 0]
            renderer.disable_segmentation_rendering()
            yield {"color": color, "depth": depth, "segmentation": objects}
