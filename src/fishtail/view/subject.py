"""Finds the body that a camera, a map or a listener goes with."""

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import SIT
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.drawing import Drawing


def followed_body(render_state: CityRenderState | None, subject: int) -> int:
    """The vehicle that the person with this id sits in, or else the id itself."""
    figure = render_state.person(subject) if render_state else None
    return int(figure["vehicle"]) if figure is not None and figure["act"] == SIT else subject


def vehicle_row(drawing: Drawing, render_state: CityRenderState | None, subject: int) -> int | None:
    """Of the followed body, if it is a vehicle."""
    row = drawing.layout.row_of(followed_body(render_state, subject))
    return row if row is not None and isinstance(drawing.layout.specs[row], VehicleSpec) else None
