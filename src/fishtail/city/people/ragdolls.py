"""The rows of limbs that each person has while it is down, in the order of the people."""

import bisect

import numpy as np

from fishtail.city.context import CityContext
from fishtail.compute.records import Floats, Rows
from fishtail.engine.ragdoll.skeleton import limb_params, start_limbs
from fishtail.engine.ragdoll.tables import LIMB_COUNT
from fishtail.world.drawing import rotation_matrices


def _first_row(context: CityContext, person_id: int) -> int:
    return bisect.bisect_left(context.store.limbs.rows["id"], person_id)


def limbs_of(context: CityContext, person_id: int) -> Rows:
    first = _first_row(context, person_id)
    return context.store.limbs.rows[first : first + LIMB_COUNT]


def add_ragdoll(context: CityContext, person_id: int) -> None:
    table, first = context.store.limbs, _first_row(context, person_id)
    table.splice(first, 0, LIMB_COUNT)
    person = context.people[context.person_row(person_id)]
    start_limbs(table.rows[first : first + LIMB_COUNT], person, context.rules.person_height)


def remove_ragdoll(context: CityContext, person_id: int) -> None:
    context.store.limbs.splice(_first_row(context, person_id), LIMB_COUNT, 0)


def capsules_of(context: CityContext, person_id: int) -> Floats:
    limbs, params = limbs_of(context, person_id), limb_params(context.rules.person_height)
    half = rotation_matrices(limbs["orientation"])[:, :, 2] * params["half_length"][:, None]
    return np.column_stack([limbs["position"] + half, limbs["position"] - half, params["radius"]])
