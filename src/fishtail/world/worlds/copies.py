"""The state of many worlds: their tables, their bodies and what else each began with."""

import hashlib
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import numpy as np

from fishtail.common.errors import InputError
from fishtail.common.packing import encode
from fishtail.compute.records import Ints, Rows
from fishtail.level.level import Level
from fishtail.spec.vehicle import VehicleSpec
from fishtail.vehicle.parameters import blueprint_of
from fishtail.vehicle.tables import AUTOMATIC_GEAR
from fishtail.world.commands import SetSpec
from fishtail.world.files.physics_state import PhysicsState, reinstate
from fishtail.world.files.snapshot import RandomState
from fishtail.world.simulation import Simulation
from fishtail.world.storage.body_store import BodyStore
from fishtail.world.storage.entries import Entry, spec_digest
from fishtail.world.world import World
from fishtail.world.worlds.origins import (
    NEVER,
    Origin,
    PilotCopy,
    copies_of,
    other_bodies,
    physics_of,
    pilots_of,
    tables_of,
)
from fishtail.world.worlds.readings import RowFinder
from fishtail.world.worlds.store import MODEL_RECORDS, WorldsStore
from fishtail.world.zones import Zones

_PLACE_IN_WORLD = ("id", "owner", "key", "group", "vehicle", "first_wheel")


class SceneCopy(NamedTuple):
    """A world as it was copied. It pickles."""

    level: Level
    hz: float
    gravity: float
    entries: tuple[Entry, ...]
    tables: dict[str, bytes]
    origin: Origin
    pilots: tuple[PilotCopy, ...]


def copy_scene(world: World, name: str, with_systems: bool = True) -> SceneCopy:
    pilots = pilots_of(world, name) if with_systems else ()
    physics, tables = tables_of(world._simulation)
    tables["pilot_states"] = b"".join(each.system._state_bytes() for each in pilots)
    origin = Origin(physics.metadata, RandomState.of(world.random), world.seed)
    return SceneCopy(
        world.level, world._simulation.hz, world.gravity, physics.entries, tables, origin, copies_of(pilots)
    )


def _boxed(value: Any) -> Rows:
    """So that NumPy assigns a tuple whole."""
    box = np.empty(1, object)
    box[0] = value
    return box


class Copies:
    def __init__(self, scene: SceneCopy, count: int, threads: int) -> None:
        self.scene, self.entries, self.origins = scene, np.empty(count, object), np.empty(count, object)
        self.due_ticks = np.zeros(count, np.int64)
        self.has_requests = False
        # One world at a time is opened in this, for the changes that move its rows.
        self._editor = Simulation(scene.level, scene.hz, scene.gravity)
        reinstate(self._editor, PhysicsState(scene.origin.metadata, scene.entries, scene.tables))
        slots, zones = len(self._editor.body_store.controls.rows), Zones(scene.origin.metadata.zones)
        self.store = WorldsStore(count, slots, scene.level.terrain, zones.boxes, threads)
        self.store.options["dt"], self.store.options["gravity"] = 1 / scene.hz, scene.gravity
        self.store.load_model(0, self._editor.body_store)
        self.resets = np.zeros((count, slots), np.int64)  # of each vehicle, for sensors to start again
        self.finder = RowFinder(self.store)
        recipes = [pilot.recipe for pilot in scene.pilots]
        self._plans = scene.pilots[0].kind._plans(scene.level, scene.gravity, recipes) if recipes else None
        self.load(np.arange(count), scene, True)
        self.link()

    def link(self) -> None:
        self.store.link()
        if self._plans and self.store.pilots[1] is not self._plans.station_bytes:
            worker = self.store.workers(1)[0]
            address = self._plans.kernel_address(worker.model, worker.state, worker.scene.broad_phase.tree)
            self.store.pilots = (address, self._plans.station_bytes)
            self.store.outdate()

    def check_source(self, which: Ints, source: SceneCopy) -> bool:
        """Refuse one that is not a state of these worlds. Return whether it has the scene's own specs."""
        scene = self.scene
        if source.origin.metadata.zones != scene.origin.metadata.zones:
            raise InputError("the source has other zones than these worlds")
        has_scene_specs = not (difference := other_bodies(source.entries, scene.entries))
        if difference and (
            not len(which) or any(other_bodies(source.entries, each) for each in self.entries[which])
        ):
            raise InputError(f"the source has other bodies than these worlds: {difference}")
        if len(source.tables["controls"]) != len(scene.tables["controls"]):
            raise InputError(
                "the source has other bodies than these worlds: a removed vehicle has left a row"
            )
        if _without_paces(source.pilots) != _without_paces(scene.pilots):
            theirs, ours = (
                ", ".join(pilot.name for pilot in each.pilots) or "none" for each in (source, scene)
            )
            raise InputError(f"the source's pilots ({theirs}) are not set up as these worlds' are ({ours})")
        return has_scene_specs

    def load(self, which: Ints, source: SceneCopy, has_scene_specs: bool) -> None:
        store, rows = self.store, self.store.worlds
        changed = which[(rows["model"][which] != 0) & has_scene_specs]
        if len(changed):
            rows["model"][changed], store.revision = 0, store.revision + 1
        if len(
            stopped := np.union1d(changed, which[rows["failed"][which] | (rows["stages_left"][which] > 0)])
        ):
            store.clear_caches(stopped)
        params = self._pilot_params(source.entries, [pilot.recipe.pace for pilot in source.pilots])
        store.load_state(which, source.tables | {"pilot_params": params})
        self._set_origin(which, source.entries, source.origin)
        self.resets[which] += 1

    def _set_origin(self, which: Any, entries: tuple[Entry, ...], origin: Origin) -> None:
        self.entries[which], self.origins[which] = _boxed(entries), _boxed(origin)
        self.store.worlds["tick"][which], self.due_ticks[which] = origin.metadata.tick, origin.due_tick
        self.has_requests |= bool(origin.metadata.requests)

    def _pilot_params(self, entries: tuple[Entry, ...], paces: Any) -> bytes:
        if not self._plans:
            return b""
        params: bytes = self._plans.params_for(entries, paces)
        return params

    def _paces(self, world: int) -> list[float]:
        paces: list[float] = (
            self._plans.paces_in(self.store.tables["pilot_params"].bytes[world]) if self._plans else []
        )
        return paces

    def physics(self, world: int) -> PhysicsState:
        return physics_of(self.store, world, self.entries[world], self.origins[world])

    def world(self, number: int) -> World:
        scene, origin = self.scene, self.origins[number]
        world = World(scene.level, scene.hz, origin.seed, gravity=scene.gravity)
        reinstate(world._simulation, self.physics(number))
        origin.random.apply_to(world.random)
        states = (
            self.store.tables["pilot_states"].bytes[number].reshape(len(scene.pilots), -1)
            if scene.pilots
            else ()
        )
        for copy, pace, state in zip(scene.pilots, self._paces(number), states, strict=True):
            pilot = copy.kind._from_recipe(world, msgspec.structs.replace(copy.recipe, pace=pace))
            pilot._state_bytes()[:] = state
            world.add_system(pilot, copy.name, server_only=copy.server_only)
        return world

    def edit(self, world: int, change: Callable[[Simulation], object]) -> None:
        """Apply any change that a `World` could take. Call `link` after."""
        editor, store = self._editor, self.store
        reinstate(editor, self.physics(world))
        change(editor)
        physics, tables = tables_of(editor)
        self._give_model(world, editor.body_store)
        tables["pilot_states"] = store.tables["pilot_states"].bytes[world].tobytes()
        store.load_state(
            world, tables | {"pilot_params": self._pilot_params(physics.entries, self._paces(world))}
        )
        self._set_origin([world], physics.entries, self.origins[world]._replace(metadata=physics.metadata))

    def _give_model(self, world: int, source: BodyStore) -> None:
        self.store.reserve_models()
        self.store.load_model(world + 1, source)
        self.store.worlds["model"][world] = world + 1
        self.store.clear_caches([world])

    def take_entries(self, entries: Rows) -> None:
        """Give each world the parameters that follow from its `entries`. Its state must then be loaded."""
        store, source = self.store, BodyStore()
        for world, (own, wanted) in enumerate(zip(self.entries, entries, strict=True)):
            if own is wanted or not other_bodies(own, wanted):
                continue
            if other_bodies(wanted, self.scene.entries):
                source.rebuild(wanted, store.controls.stride)
                self._give_model(world, source)
            else:
                store.worlds["model"][world], store.revision = 0, store.revision + 1
                store.clear_caches([world])
        self.entries[:] = entries

    def take_origins(self, origins: Rows) -> None:
        """Once the state is loaded."""
        if self.has_requests or any(map(operator.is_not, origins, self.origins)):
            self.origins[:] = origins
            self.due_ticks[:] = [origin.due_tick if origin.metadata.requests else NEVER for origin in origins]
            self.has_requests = bool((self.due_ticks < NEVER).any())
        if (
            self._plans
        ):  # Plans are numbered in the order that they were first needed, which differs in a copy.
            self.replan(np.flatnonzero(self.store.worlds["model"]))

    def fingerprint(self) -> bytes:
        """Equal for copies that can take each other's state, on one level."""
        scene = self.scene
        bodies = [(e.id, spec_digest(e.spec), e.group, e.index, e.trailer_id) for e in scene.entries]
        facts = (scene.hz, scene.gravity, bodies, self.store.controls.stride, scene.origin.metadata.zones)
        return hashlib.sha256(encode(facts) + _without_paces(scene.pilots)).digest()

    def replan(self, which: Ints) -> None:
        known: dict[Any, bytes] = {}
        for world in which.tolist():
            key = (id(self.entries[world]), *self._paces(world))
            if key not in known:
                known[key] = self._pilot_params(self.entries[world], key[1:])
            self.store.tables["pilot_params"].load(world, known[key])

    def refit(self, worlds: Ints, vehicles: Ints, specs: list[VehicleSpec], kinds: Ints) -> None:
        """Change the specs of vehicles that are about to be set down afresh. Call `link` after."""
        store, found = self.store, self.finder.find()
        is_alike = np.array([not spec.trailer for spec in specs])[kinds] & ~found.towing[worlds, vehicles]
        is_alike &= (
            np.array([spec.wheel_count for spec in specs])[kinds] == found.wheel_counts[worlds, vehicles]
        )
        places = {entry.index: place for place, entry in enumerate(self.scene.entries)}
        self._own_models(np.unique(worlds))
        for kind, spec in enumerate(specs):
            chosen = is_alike & (kinds == kind)
            self._write_params(worlds[chosen] + 1, vehicles[chosen], spec)
        for world, index, kind in np.column_stack([worlds, vehicles, kinds])[is_alike].tolist():
            entries, place = self.entries[world], places[index]
            entry = msgspec.structs.replace(entries[place], spec=specs[kind])
            self.entries[world] = (*entries[:place], entry, *entries[place + 1 :])
        for world, index, kind in np.column_stack([worlds, vehicles, kinds])[~is_alike].tolist():
            self.edit(world, SetSpec(self.entries[world][places[index]].id, specs[kind]).apply)
        store.revision += 1
        if self._plans:
            self.replan(np.unique(worlds))

    def _own_models(self, which: Ints) -> None:
        store = self.store
        store.reserve_models()
        sharing = which[store.worlds["model"][which] == 0]
        for table in map(store.tables.__getitem__, MODEL_RECORDS):
            table.bytes[sharing + 1] = table.bytes[0]
        store.worlds["model"][sharing] = sharing + 1

    def _write_params(self, models: Ints, vehicles: Ints, spec: VehicleSpec) -> None:
        if not len(models):
            return
        blueprint, tables = blueprint_of(spec), self.store.tables
        tunings, bodies = tables["vehicle_params"].rows, tables["body_params"].rows
        rows = tunings["body"][models, vehicles]
        old, new = bodies[models, rows], np.repeat(blueprint.body_params, len(rows))
        for name in _PLACE_IN_WORLD:
            new[name] = old[name]
        new["shape"] = self.store.shape_numbers(blueprint.shapes)[0]
        bodies[models, rows], tunings[models, vehicles] = new, blueprint.tuning
        tunings["body"][models, vehicles], tunings["setup"][models, vehicles] = rows, vehicles
        wheels = new["first_wheel"][:, None] + np.arange(spec.wheel_count)
        tables["wheel_params"].rows[models[:, None], wheels] = blueprint.wheel_params
        if spec.model == "sim":
            self.store.reserve(sim_params=self.store.controls.stride)
            tables["sim_params"].rows[models, vehicles] = blueprint.setup

    def clear_vehicles(self, worlds: Ints, vehicles: Ints) -> None:
        """Leave nothing of their last runs but their dials and tunes."""
        found, tables = self.finder.find(), self.store.tables
        rows = found.rows["vehicles"][worlds, vehicles]
        states = tables["vehicles"].flat
        kept = {name: states[name][rows] for name in ("assist", "pursuit")}
        for name in ("vehicles", "controls", "accepted_controls"):
            tables[name].bytes.reshape(-1, tables[name].dtype.itemsize)[rows] = 0
        for name, column in kept.items():
            states[name][rows] = column
        self.store.controls.flat["gear"][rows] = self.store.accepted_controls.flat["gear"][rows] = (
            AUTOMATIC_GEAR
        )
        params = found.rows["body_params"][worlds, vehicles]
        towed = tables["body_params"].flat["wheel_count"][params + found.towing[worlds, vehicles]]
        counts = found.wheel_counts[worlds, vehicles] + towed * found.towing[worlds, vehicles]
        numbers = np.arange(counts.max(initial=0))
        wheels = (found.rows["wheels"][worlds, vehicles][:, None] + numbers)[numbers < counts[:, None]]
        tables["wheels"].bytes.reshape(-1, tables["wheels"].dtype.itemsize)[wheels] = 0


def _without_paces(pilots: tuple[PilotCopy, ...]) -> bytes:
    return encode([(pilot.name, msgspec.structs.replace(pilot.recipe, pace=1.0)) for pilot in pilots])
