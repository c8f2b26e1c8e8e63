"""Saving a single-player game, and finding its player again."""

from pathlib import Path

from fishtail.city.city import City
from fishtail.city.person import Person
from fishtail.city.vehicle import CityVehicle
from fishtail.common.errors import FileError, FishtailError
from fishtail.common.files import unused_path
from fishtail.spec.vehicle import VehicleSpec


def start_player(city: City, spec: VehicleSpec, assist: float) -> tuple[Person, CityVehicle]:
    car, player = city.spawn(spec, assist=assist), city.spawn_person()
    player.get_in(car)
    player._state.own_car = car.id
    return player, car


def saved_player(city: City) -> tuple[Person, CityVehicle] | None:
    """The player of a game that `start_player` began, and the car that it was given."""
    context = city._context
    for row in context.players.tolist():
        if context.car((player := context.person_at(row)).own_car):
            return city.get(player.id), city.get(player.own_car)
    return None


def load_game(path: Path) -> City:
    city = City.load(path)
    if saved_player(city) is None:
        raise FileError(f"{path}: it is not a save of `fishtail drive`; give --save a new name")
    return city


class GameSaver:
    def __init__(self) -> None:
        self.path: Path | None = None  # without one, the first save picks a free name

    def save(self, city: City) -> str:
        """Return what to tell the player."""
        try:
            city.save(path := self.path or unused_path(Path("fishtail.save")))
        except FishtailError as error:
            return str(error)
        self.path = path
        return f"saved; resume with: fishtail drive --save {path}"
