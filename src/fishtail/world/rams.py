"""Only a hard ram tips a car.

Two flat hulls only shove each other. A real bumper under power digs in below the other car's sill and
lifts it, so a share of such a blow is added upward at that sill. The ground bears the reaction.
"""

from fishtail.compute.vectors import UP, Quat, Vec3, axes_of, clamp
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import Collision
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.entries import Entry
from fishtail.world.storage.placement import velocities_after

_SQUARELY = 0.8  # the cosine within which a blow is on the side of one and from the nose of the other
_UPRIGHT = 0.9
_GENTLEST = 1.0  # m/s of the victim's speed; a softer blow only shoves
_HARDEST = 9.3  # a harder one lifts no more
_COASTING_FROM = 6.4  # m/s: a blow this hard begins to lift even with no power behind it
_COASTING_FULL = 11.8


def lift_rammed(body_store: BodyStore, collision: Collision) -> None:
    first, second = map(body_store.entries.get, collision.ids)
    if not (first and second and first.index >= 0 and second.index >= 0):
        return
    normal = Vec3(*collision.normal)
    _lift(body_store, first, second, normal, collision.impulse)
    _lift(body_store, second, first, normal * -1.0, collision.impulse)


def _lift(body_store: BodyStore, struck: Entry, entry: Entry, push: Vec3, impulse: float) -> None:
    """`entry` is the rammer's."""
    assert isinstance(struck.spec, VehicleSpec)
    if (shove := impulse / struck.spec.mass) < _GENTLEST:
        return
    orientations, row = body_store.bodies.rows["orientation"], body_store.row_of(struck.id)
    # Most blows in a pile-up fail one of these two tests, so each works out only the axis that it needs.
    x, y, z, w = turn = orientations[row].tolist()
    sideways = 2 * (push.x * (x * y - w * z) + push.y * (0.5 - x * x - z * z) + push.z * (y * z + w * x))
    if abs(sideways) < _SQUARELY:
        return
    x, y, z, w = orientations[body_store.row_of(entry.id)].tolist()
    if 2 * (push.x * (0.5 - y * y - z * z) + push.y * (x * y + w * z) + push.z * (x * z - w * y)) < _SQUARELY:
        return
    axes, victim, params = axes_of(Quat(*turn)), body_store.bodies.rows[row], body_store.body_params.rows[row]
    if axes.up.z < _UPRIGHT or params["single_track"] or victim["proxy"]:
        return
    assert isinstance(entry.spec, VehicleSpec)
    coasting = (shove - _COASTING_FROM) / (_COASTING_FULL - _COASTING_FROM)
    power = clamp(max(body_store.controls.rows["throttle"][entry.index], coasting), 0.0, 1.0)
    lift = UP * (entry.spec.ram_lift * power * min(shove, _HARDEST) * params["mass"])
    sill = axes.left * (-params["box_half"][1] if sideways > 0 else params["box_half"][1])
    victim["velocity"], victim["angular_velocity"] = velocities_after(victim, params, lift, sill)
