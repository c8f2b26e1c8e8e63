"""Binary search for a table's row by its id."""

from fishtail.city.state.tables import PersonState
from fishtail.compute.kernels import outlined_kernel
from fishtail.compute.records import Table
from fishtail.vehicle.tables import BodyParams


@outlined_kernel
def body_row(body_params: Table[BodyParams], body_id: int) -> int:
    """The row of a vehicle, a prop or a platform, or -1."""
    low, high = 0, len(body_params)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if body_params[middle].owner < body_id else (low, middle)
    return low if low < len(body_params) and body_params[low].id == body_id else -1


@outlined_kernel
def person_row(people: Table[PersonState], person_id: int) -> int:
    low, high = 0, len(people)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if people[middle].id < person_id else (low, middle)
    return low if low < len(people) and people[low].id == person_id else -1
