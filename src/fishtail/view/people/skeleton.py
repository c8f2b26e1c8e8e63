"""From poses to boxes. A pose is in a figure's own frame: x forward, y left, and 1.8 m from sole to crown."""

import functools

import numpy as np

from fishtail.city.state.tables import CHASER, DUMMY, PLAYER, POLICE
from fishtail.view import palette as p
from fishtail.view.geometry.arrays import Array
from fishtail.view.geometry.box_batch import unit

HEIGHT = 1.8
# A pose's points. The last is a direction: that of the weapon in its right hand.
PELVIS, NECK, HEAD, LEFT_HAND, RIGHT_HAND, LEFT_FOOT, RIGHT_FOOT, BARREL = range(8)

_HANDS_AND_FEET = slice(LEFT_HAND, BARREL)
_ROOTS = [NECK, NECK, PELVIS, PELVIS]
_SOCKETS = np.array([(0, 0.235, -0.07), (0, -0.235, -0.07), (0, 0.095, 0), (0, -0.095, 0)])
_BONES = np.array([0.29, 0.29, 0.43, 0.43])
_BENDS = np.array([(-1, 0.45, -0.7), (-1, -0.45, -0.7), (1, 0.15, 0.5), (1, -0.15, 0.5)])
_AHEAD, _HEEL, _TOE = np.array([1.0, 0, 0]), np.array([-0.07, 0, -0.025]), np.array([0.18, 0, -0.035])

_SHIRT, _SLEEVE, _TROUSERS, _SKIN, _HAIR, _SHOES, _EYES = range(7)
# Each box's half width, half depth and taper, and what it is made of, in the order of `limbs`.
_BOXES = (
    *((0.16, 0.105, 1.25, _SHIRT), (0.175, 0.115, 1.0, _TROUSERS), (0.095, 0.1, 1.1, _SKIN)),
    *((0.118, 0.128, 0.85, _HAIR), (0.08, 0.02, 1.0, _EYES)),
    *[(0.06, 0.065, 0.85, _SHIRT)] * 2,
    *[(0.085, 0.095, 0.82, _TROUSERS)] * 2,
    *[(0.048, 0.052, 0.8, _SLEEVE)] * 2,
    *[(0.07, 0.076, 0.78, _TROUSERS)] * 2,
    *[(0.046, 0.046, 0.9, _SKIN)] * 2,
    *[(0.062, 0.05, 0.75, _SHOES)] * 2,
)
SIZES, _MATERIALS = np.array(_BOXES)[:, :3], [box[3] for box in _BOXES]
# The limb of a ragdoll that each box is on.
BOX_LIMBS = [0, 0, 1, 1, 1, 2, 6, 4, 8, 3, 7, 5, 9, 3, 7, 5, 9]

_SHIRTS = (p.WHITE, p.RED, p.TEAL, p.YELLOW, p.PLUM, p.BLUE, p.LIME, p.PINK, p.GREEN, p.CREAM, p.MINT)
_LEGWEAR = (p.rgb(0x3A5A8C), p.TRIM, p.rgb(0xB79F74), p.rgb(0x5E7FB0), p.rgb(0x6B4A3A), p.STEEL, p.NAVY)
_SKINS = (p.rgb(0xE9B78F), p.rgb(0x9B6644), p.rgb(0xF3CFB0), p.rgb(0x6E4630), p.rgb(0xCF9A68))
_HAIRS = (p.rgb(0x4A3020), p.BLACK, p.rgb(0xD9AC55), p.rgb(0x9A4A26))
_STRAW = p.rgb(0xE2C275)


def limbs(poses: Array) -> tuple[Array, Array]:
    """Where each of `SIZES` starts and ends, for each pose. Elbows and knees bend as far as they must."""
    pelvis, neck, head = poses[:, PELVIS], poses[:, NECK], poses[:, HEAD]
    roots, tips = poses[:, _ROOTS] + _SOCKETS, poses[:, _HANDS_AND_FEET]
    spans = tips - roots
    along = unit(spans)
    slack = np.sqrt(np.maximum(_BONES**2 - np.einsum("nli,nli->nl", spans, spans) / 4, 0))
    bends = unit(_BENDS - along * np.einsum("nli,li->nl", along, _BENDS)[..., None])
    joints = roots + spans / 2 + bends * slack[..., None]
    spine, crown, wrists = unit(neck - pelvis), unit(head - neck), unit(tips[:, :2] - joints[:, :2])
    face = unit(_AHEAD - crown * crown[:, :1])
    starts, ends = np.empty((2, len(poses), len(SIZES), 3))
    starts[:, 0], ends[:, 0] = pelvis + spine * 0.06, neck
    starts[:, 1], ends[:, 1] = pelvis - spine * 0.08, pelvis + spine * 0.08
    starts[:, 2], ends[:, 2] = head - crown * 0.13, head + crown * 0.1
    starts[:, 3], ends[:, 3] = head + crown * 0.04 - face * 0.012, head + crown * 0.15 - face * 0.012
    starts[:, 4], ends[:, 4] = head + face * 0.092 - crown * 0.02, head + face * 0.092 + crown * 0.015
    starts[:, 5:9], ends[:, 5:9], starts[:, 9:13], ends[:, 9:13] = roots - along * 0.04, joints, joints, tips
    starts[:, 13:15], ends[:, 13:15] = tips[:, :2] - wrists * 0.03, tips[:, :2] + wrists * 0.07
    starts[:, 15:], ends[:, 15:] = tips[:, 2:] + _HEEL, tips[:, 2:] + _TOE
    return starts, ends


@functools.lru_cache(maxsize=1024)
def outfit(kind: int, number: int) -> Array:
    """A colour for each box. The kinds that matter in a fight can be told apart from afar."""
    shirt, trousers, skin, hair = (each[number % len(each)] for each in (_SHIRTS, _LEGWEAR, _SKINS, _HAIRS))
    sleeve, shoes = skin if number % 3 else shirt, p.WHITE if number % 2 else p.BLACK
    if kind == PLAYER:
        shirt, sleeve, trousers, shoes = p.ORANGE, p.WHITE, p.NAVY, p.WHITE
    elif kind == POLICE:
        shirt, sleeve, trousers, hair, shoes = p.rgb(0x3566C4), p.rgb(0x3566C4), p.BLACK, p.NAVY, p.BLACK
    elif kind == CHASER:
        shirt, sleeve, trousers, hair, shoes = p.BLACK, p.BLACK, p.TRIM, p.RED, p.RED
    elif kind == DUMMY:
        shirt, sleeve, trousers, skin, hair, shoes = p.RED, _STRAW, _STRAW, _STRAW, p.WHITE, p.WOOD
    colours: Array = np.array([shirt, sleeve, trousers, skin, hair, shoes, p.BLACK])[_MATERIALS]
    return colours
