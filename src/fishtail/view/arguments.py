"""Checks on what users give the view's public parts."""

from typing import Any

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.city.render_state import CityRenderState
from fishtail.common.errors import InputError, brief
from fishtail.world.vehicle import Vehicle
from fishtail.world.world import World


def check_world(world: Any) -> None:
    if not isinstance(world, World):
        raise InputError(f"world must be a World, got {brief(world)}")


def check_node(name: str, node: Any) -> None:
    if not hasattr(node, "attach_new_node"):
        raise InputError(f"{name} must be a Panda3D NodePath, got {brief(node)}")


def subject_id(world: World, subject: Vehicle | Person | None) -> int:
    """0 for none."""
    if subject is None:
        return 0
    if isinstance(subject, Person) and isinstance(world, City):
        world._checked_handle(subject, Person)
    elif isinstance(subject, Vehicle):
        world._check_own(subject)
    else:
        raise InputError(f"the subject must be a vehicle or a person of this world, got {brief(subject)}")
    return subject.id


def render_state_of(world: World) -> CityRenderState | None:
    return world._render_state() if isinstance(world, City) else None
