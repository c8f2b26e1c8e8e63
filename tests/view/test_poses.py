"""Each conversion, checked by the engine that it is for."""

import json
import subprocess
import sys

import numpy as np
import pygame
import pytest
from panda3d import core as p3d

from fishtail.view import to_panda, to_screen, to_ursina

HALF = 0.5**0.5
TURNS = [(0, HALF, 0, HALF), (0.5, -0.5, 0.5, 0.5), *np.random.default_rng(0).normal(size=(40, 4))]
POSES = [((1.0, 2.0, 3.0), np.divide(turn, np.linalg.norm(turn))) for turn in TURNS]


def nose_and_roof(orientation):
    x, y, z, w = orientation
    return [tuple(p3d.QuatD(w, x, y, z).xform(axis)) for axis in ((1, 0, 0), (0, 0, 1))]


def test_panda3d():
    node = p3d.NodePath("car")
    for pose in POSES:
        node.set_pos_hpr(*to_panda(pose))
        assert tuple(node.get_pos()) == (1, 2, 3)
        drawn = [tuple(node.get_quat().get_forward()), tuple(node.get_quat().get_up())]
        assert np.array(drawn) == pytest.approx(np.array(nose_and_roof(pose[1])), abs=1e-5)


def test_ursina():
    """In a process of its own, since Ursina changes Panda3D's coordinate system for good."""
    program = (
        "import json, sys, ursina; ursina.Ursina(window_type='none'); "
        "things = [ursina.Entity(position=at, rotation=turn) for at, turn in json.load(sys.stdin)]; "
        "print(json.dumps([[list(thing.forward), list(thing.up), list(thing.position)] for thing in things]))"
    )
    converted = json.dumps([to_ursina(pose) for pose in POSES])
    done = subprocess.run(
        [sys.executable, "-c", program], input=converted, capture_output=True, text=True, check=True
    )
    drawn = np.array(json.loads(next(line for line in done.stdout.splitlines() if line.startswith("[[["))))
    assert drawn[..., (0, 2, 1)] == pytest.approx(
        np.array([[*nose_and_roof(turn), at] for at, turn in POSES]), abs=1e-5
    )


def test_pygame():
    pixel, angle = to_screen(((1, 2, 0), (0, 0, HALF, HALF)), 10, origin=(100, 100))
    sprite = pygame.Surface((9, 3))
    sprite.set_at((8, 1), "red")
    assert pixel == (110, 80)
    assert pygame.transform.rotate(sprite, round(angle)).get_at((1, 0)) == pygame.Color("red")


def test_they_need_no_panda3d():
    program = "import sys; from fishtail.view import to_screen; sys.exit('panda3d' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
