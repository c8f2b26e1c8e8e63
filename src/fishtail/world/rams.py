"""Only a hard ram tips a car.

Two flat hulls only shove each other. A real bumper under power digs in below the other car's sill and
lifts it, so a share of such a blow is added upward at that sill. The ground bears the reaction.
"""

from fishtail.common.vectors import UP, Vec3, axes_of, clamp, dot, quat
from fishtail.dynamics.tables import LEVEL_ID, VEHICLE
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import Collision
from fishtail.world.placing import velocities_after
from fishtail.world.roster import Roster

_SQUARELY = 0.8  # the cosine within which a blow is on the side of one and from the nose of the other
_UPRIGHT = 0.9
_GENTLEST = 1.0  # m/s of the victim's speed; a softer blow only shoves
_HARDEST = 10.2  # a harder one lifts no more
_COASTING_FROM = 7.0  # m/s: a blow this hard begins to lift even with no power behind it
_COASTING_FULL = 13.0


def lift_rammed(roster: Roster, collision: Collision) -> None:
    if LEVEL_ID in collision.ids:
        return
    first, second = map(roster.row_of, collision.ids)
    normal = Vec3(*collision.normal)
    _lift(roster, first, second, normal, collision.impulse)
    _lift(roster, second, first, normal * -1.0, collision.impulse)


def _lift(roster: Roster, victim_row: int, rammer_row: int, push: Vec3, impulse: float) -> None:
    victim, build = roster.bodies.rows[victim_row], roster.builds.rows[victim_row]
    rammer = roster.builds.rows[rammer_row]
    if build["kind"] != VEHICLE or rammer["kind"] != VEHICLE or build["single_track"] or victim["proxy"]:
        return
    shove = impulse / float(build["mass"])
    if shove < _GENTLEST:
        return
    axes = axes_of(quat(victim["orientation"].tolist()))
    sideways = dot(push, axes.left)
    nose = axes_of(quat(roster.bodies.rows["orientation"][rammer_row].tolist())).forward
    if abs(sideways) < _SQUARELY or axes.up.z < _UPRIGHT or dot(push, nose) < _SQUARELY:
        return
    entry = roster.entries[rammer["id"]]
    assert isinstance(entry.spec, VehicleSpec)
    coasting = (shove - _COASTING_FROM) / (_COASTING_FULL - _COASTING_FROM)
    power = clamp(max(roster.controls.rows["throttle"][entry.index], coasting), 0.0, 1.0)
    lift = UP * (entry.spec.ram_lift * power * min(shove, _HARDEST) * build["mass"])
    sill = axes.left * (-build["box_half"][1] if sideways > 0 else build["box_half"][1])
    victim["velocity"], victim["angular_velocity"] = velocities_after(victim, build, lift, sill)
