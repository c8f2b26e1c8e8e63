"""Brings the city's tables of earlier releases up to today's."""

import numpy as np
from numpy.lib.recfunctions import repack_fields

from fishtail.city.state.tables import DOWN
from fishtail.compute.records import Rows
from fishtail.engine.ragdoll.skeleton import start_limbs
from fishtail.engine.ragdoll.tables import LIMB_COUNT, LimbState


def without_tilt(people: Rows) -> Rows:
    """Before ragdolls, a fallen person was one capsule with a tilt. Its orientation holds that too."""
    kept: Rows = repack_fields(people[[name for name in people.dtype.names or () if name != "tilt"]])
    return kept


def limbs_for(people: Rows, height: float) -> Rows:
    fallen = people[people["act"] == DOWN]
    limbs = LimbState.table(LIMB_COUNT * len(fallen))
    for person, own in zip(fallen, np.reshape(limbs, (-1, LIMB_COUNT)), strict=True):
        start_limbs(own, person, height)
    return limbs
