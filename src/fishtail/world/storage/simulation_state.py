"""What a simulation holds between ticks, apart from the machinery that steps it."""

import msgspec

from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.world.events import AnyEvent
from fishtail.world.game_extension import GameExtension
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.spawn_pose import Ground
from fishtail.world.zones import Zones


class PendingChange(msgspec.Struct, frozen=True):
    """What a vehicle's driver asked for, kept until its cooldown ends."""

    reset: bool = False
    spec: VehicleSpec | None = None


class SimulationState:
    def __init__(self, level: Level, hz: float, gravity: float) -> None:
        self.level, self.hz, self.gravity = level, hz, gravity
        self.body_store = BodyStore(1 / hz)
        self.zones = Zones()
        self.tick = 0
        self.next_id = 1
        self.ready_ticks: dict[int, int] = {}
        self.requests: dict[int, PendingChange] = {}
        self.outbox: list[AnyEvent] = []  # from between ticks, for the next step to report
        self.birth = 0  # rises when a rewind frees ids for use again
        self.game: GameExtension | None = None

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def ground(self, group: int, placed_id: int = 0) -> Ground:
        return Ground(self.level, self.body_store, group, placed_id)
