"""Turns events into lines of the HUD's log, from the followed player's point of view."""

from collections.abc import Iterator, Mapping, Sequence

from fishtail.city.render_state import CityRenderState
from fishtail.city.state.tables import KINDS, SIT
from fishtail.world import city_events as city
from fishtail.world.drawing import BodyLayout
from fishtail.world.events import AnyEvent, Collision, Landed, VehicleReset

_CRASH_SPEED, _HARD_LANDING = 3.0, 4.0  # m/s, from which the log tells of it
_CONTINUOUS_CAUSES = ("fire", "lava")  # These hurt on every tick.
_CAUSE_NAMES = {
    "fall": "the fall",
    "bail": "bailing out",
    "crash": "the crash",
    "car": "a car",
    "blast": "a blast",
}


class EventLog:
    def __init__(
        self,
        layout: BodyLayout,
        render_state: CityRenderState | None,
        followed: int,
        names: Mapping[int, str],
    ) -> None:
        self._layout, self._render_state, self._names = layout, render_state, names
        figure = render_state.person(followed) if render_state else None
        self._you = None if figure is None else followed
        self._car = followed if figure is None else int(figure["vehicle"]) * bool(figure["act"] == SIT)

    def lines(self, events: Sequence[AnyEvent]) -> Iterator[str]:
        # A shotgun's pellets make one line.
        hits: dict[tuple[int, int | None, str], float] = {}
        for event in events:
            if isinstance(event, city.Hurt) and event.cause not in _CONTINUOUS_CAUSES:
                key = (event.id, event.by, event.cause)
                hits[key] = hits.get(key, 0.0) + event.damage
        yield from filter(None, (self._hit_line(*key, damage) for key, damage in hits.items()))
        lines = (
            self._vehicle_line(event) or self._people_line(event) or self._gameplay_line(event)
            for event in events
        )
        yield from filter(None, dict.fromkeys(lines))

    def _hit_line(self, victim: int, by: int | None, cause: str, damage: float) -> str:
        cost = f": {damage:.0f}" * (damage >= 0.5)
        if victim == self._you:
            if by in (None, victim):
                return f"{_CAUSE_NAMES.get(cause, 'something')} hurt you{cost}" if cost else ""
            return f"{self._name(by)} hit you{cost}"
        if cause == "crash":
            return ""
        if victim == self._car:
            return f"your {self._class(victim)} was hit{cost}"
        return f"you hit {self._name(victim)}{cost}" if by and by == self._you else ""

    def _vehicle_line(self, event: AnyEvent) -> str:
        match event:
            case Collision() if self._car and self._car in event.ids and event.closing_speed >= _CRASH_SPEED:
                return f"crash at {event.closing_speed * 3.6:.0f} km/h"
            case Landed() if event.id == self._car and event.speed >= _HARD_LANDING:
                return f"landed at {event.speed:.1f} m/s"
            case VehicleReset() if event.id == self._car:
                return "reset"
            case city.TyreBurst() if event.id == self._car:
                return "a tyre burst"
            case city.Wrecked() if event.id == self._car:
                return f"your {self._class(event.id)} is wrecked"
            case city.CaughtFire() if event.id == self._car:
                return f"your {self._class(event.id)} caught fire"
        return ""

    def _people_line(self, event: AnyEvent) -> str:
        you = self._you or -1
        match event:
            case city.Died() if event.id == you:
                return "you died" if event.by in (None, you) else f"{self._name(event.by)} killed you"
            case city.Died() if event.by == you:
                return f"you killed {self._name(event.id)}"
            case city.Respawned() if event.id == you:
                return "you are back"
            case city.Wrecked() if event.by == you:
                return f"you wrecked {self._name(event.id)}"
            case city.Exploded() if event.by == you and event.id:
                return f"you blew up {self._name(event.id)}"
            case city.Carjacked() if event.by == you:
                return f"you carjacked {self._name(event.vehicle)}"
            case city.Carjacked() if event.driver == you:
                return f"{self._name(event.by)} carjacked your {self._class(event.vehicle)}"
        return ""

    def _gameplay_line(self, event: AnyEvent) -> str:
        you = self._you or -1
        match event:
            case city.CrimeReported() if event.by == you and event.crime != "gunfire":
                return f"{event.crime} reported"
            case city.PickedUp() if event.id == you:
                return f"found ${event.amount}" if event.item == "money" else f"{event.item}  +{event.amount}"
            case city.Stowed() if event.id == you:
                return f"{event.item} put in the trunk"
            case city.Garaged() if event.id == you:
                return f"the garage keeps your {self._class(event.vehicle)}"
            case city.Resprayed() if event.id == you:
                return "resprayed" + f" for ${event.price}" * bool(event.price)
            case city.MissionAdvanced() if event.id == you and not (event.step or event.checkpoint):
                return f"mission: {event.mission}"
        return ""

    def _name(self, anyone: int | None) -> str:
        if anyone and anyone in self._names:
            return self._names[anyone]
        figure = self._render_state.person(anyone) if self._render_state and anyone else None
        if figure is None or not 0 <= figure["kind"] < len(KINDS):
            return f"the {self._class(anyone or 0)}"
        kind: str = KINDS[figure["kind"]]
        return {"player": f"player {anyone}", "police": "an officer"}.get(kind, f"a {kind}")

    def _class(self, vehicle: int) -> str:
        row = self._layout.row_of(vehicle)
        return "vehicle" if row is None else getattr(self._layout.specs[row], "name", "vehicle")
