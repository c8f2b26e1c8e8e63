"""What is drawn and heard of a city, by playing it out."""

import math

import numpy as np
import pytest
from panda3d import core as p3d

import fishtail as ft
from fishtail.city.render_state import CityRenderState
from fishtail.view import WorldView
from fishtail.view.people.crowd import MAX_FIGURES
from fishtail.view.people.skeleton import SIZES
from fishtail.view.sound.soundscape import Soundscape
from fishtail.world.drawing import WorldReader

FRAME = 1 / 30


class ViewedCity:
    """A player at the origin who faces +x, with the camera behind it."""

    def __init__(self, level="flat", rules=None, **options):
        self.city, self.root = ft.City(level, rules=rules), p3d.NodePath("root")
        self.player = self.city.spawn_person((0, 0), heading=0)
        self.camera = self.root.attach_new_node(p3d.Camera("camera"))
        self.view = WorldView(self.city, self.root, self.camera, scenery=False, **options)
        self.view.follow(self.player)
        self.scene, self.drawn = self.view._scene, self.view._scene.city
        self.run(FRAME)

    def run(self, seconds):
        events = []
        for _ in range(round(seconds / FRAME)):
            self.view.update(FRAME, new := self.city.advance(FRAME))
            events += new
        return events

    def fire(self, weapon, aim=0.0):
        self.player.give(weapon)
        self.player.control(aim=aim, fire=True)
        events = self.run(FRAME)
        self.player.control(aim=aim)
        return events

    def body(self, nth=0):
        """The corners of a figure's boxes."""
        return points_of(self.drawn.crowd.boxes.pool)[nth * len(SIZES) : (nth + 1) * len(SIZES)]


def points_of(pool):
    return pool._vertices[: pool.count]["point"].copy().view("f4").reshape(pool.count, pool.points_each, 3)


def height_of(points):
    return points[..., 2].min(), points[..., 2].max()


@pytest.mark.parametrize("height", [1.8, 2.4])
def test_a_figure_stands_on_the_ground_at_its_height(height):
    assert height_of(ViewedCity(rules={"person_height": height}).body()) == pytest.approx(
        (0, height), abs=0.05
    )


def test_a_runner_strides_with_alternate_feet_and_then_stands_still():
    viewed, leads = ViewedCity(), []
    viewed.player.control(move=(1, 0), sprint=True)
    for _ in range(60):
        viewed.run(FRAME)
        left, right = viewed.body()[-2:, :, 0].mean(axis=1)
        leads.append(left - right)
    assert min(leads) < -0.8 < 0.8 < max(leads)
    assert 7 <= np.count_nonzero(np.diff(np.sign(leads))) <= 12  # A sprinter takes 4 or 5 steps a second.
    viewed.player.control()
    viewed.run(1)
    assert np.ptp(viewed.body()[-2:, :, 0].mean(axis=1)) < 0.01


def test_the_dead_lie_on_the_ground_and_low_cover_hides_a_figure():
    viewed = ViewedCity(ft.Level([ft.Plane(), ft.Box((0.9, 0), (0.4, 6, 1.1))]))
    viewed.player.control(cover=True)
    viewed.run(0.5)
    assert height_of(viewed.body())[1] < 1.1
    viewed.player.control(cover=True, pop_up=True)
    viewed.run(0.5)
    assert height_of(viewed.body())[1] > 1.7
    viewed.player.place((-9, 0))
    viewed.player.control()
    viewed.city.explode((-9, 1, 0.5), damage=500)  # It falls sideways.
    viewed.run(4)
    low, high = height_of(viewed.body())
    assert -0.12 < low < 0.05
    assert high < 0.45


@pytest.mark.parametrize("name", ["sports", "bus", "limo"])
def test_everybody_aboard_sits_inside_the_body(name):
    viewed = ViewedCity()
    car = viewed.city.spawn(name, (14, 0))
    for seat in range(len(car.spec.seats)):
        viewed.city.spawn_person((-20, 0), "dummy").get_in(car, seat)
    viewed.run(0.3)
    aboard = points_of(viewed.drawn.crowd.boxes.pool)[len(SIZES) :]
    assert len(aboard) == len(car.spec.seats) * len(SIZES)
    assert np.abs(aboard[..., 1]).max() < car.spec.width / 2
    assert 0 < height_of(aboard)[0] < height_of(aboard)[1] < car.spec.roof_height


def test_a_rider_leans_with_the_bike():
    viewed = ViewedCity()
    viewed.player.get_in(bike := viewed.city.spawn("motorbike", (5, 0), speed=12))
    bike.drive(throttle=0.3, steer=0.3)
    viewed.run(1)
    head, actor = viewed.body()[2].mean(axis=0), viewed.scene.actor_set.actor(bike.id)
    assert actor.lean > 0.3
    assert abs(actor.base.get_relative_point(viewed.root, p3d.Point3(*head)).y) < 0.03


def test_the_door_that_is_used_opens_and_shuts_on_the_way_in_and_out():
    viewed = ViewedCity()
    car = viewed.city.spawn("sedan", (0, -2.5))
    for act in ("sit", "stand"):
        viewed.player.control(interact=True)
        opened = set()
        for _ in range(60):
            viewed.run(FRAME)
            opened |= viewed.scene.actor_set.actor(car.id).open_doors
        viewed.player.control()
        assert (viewed.player.act, opened) == (act, {car.spec.seats[0].door})
        assert not viewed.scene.actor_set.swinging


def test_a_car_smokes_then_burns_then_chars_and_a_repair_undoes_it():
    viewed = ViewedCity()
    car, fires = viewed.city.spawn("sedan", (20, 0)), viewed.drawn.fires
    counts = []
    for damage in (64, 1, 23):
        car.damage(damage)
        viewed.run(1)
        counts.append((fires.plume.pool.count > 0, fires.flames.pool.count > 0))
    assert counts == [(False, False), (True, False), (True, True)]
    assert (fires.flames.table["at"][: fires.flames.pool.count, 0] > 20.8).all()  # over the engine, in front
    base = viewed.scene.actor_set.actor(car.id).base
    assert not base.has_color_scale()
    viewed.run(8)
    assert max(base.get_color_scale().xyz) < 0.3
    assert fires.scorches.decals.pool.count == 1
    car.repair()
    viewed.run(5)
    assert not base.has_color_scale()
    assert fires.plume.pool.count == fires.flames.pool.count == 0


def test_a_wreck_in_water_neither_smokes_nor_burns():
    viewed = ViewedCity(ft.Level([ft.Plane()], fixtures=[ft.Pool((20, 0), (12, 12, 1))]))
    car = viewed.city.spawn("sedan", (20, 0))
    viewed.run(0.2)
    car.damage(100)
    viewed.run(1)
    assert viewed.drawn.fires.plume.pool.count == viewed.drawn.fires.flames.pool.count == 0


def test_a_near_blast_shakes_the_camera_more_and_none_does_with_reduced_motion():
    def swing(distance, **options):
        viewed, turns = ViewedCity(**options), []
        viewed.city.explode((distance, 0, 0.5))
        for _ in range(10):
            viewed.run(FRAME)
            turns.append(viewed.camera.get_h())
        return np.ptp(turns)

    assert swing(9) > swing(25) > 0.05
    assert swing(9, shake=False) < 1e-3


def test_a_flat_tyre_is_squashed_and_sparks_only_at_speed():
    for speed, sparks in ((3, False), (15, True)):
        viewed = ViewedCity()
        car = viewed.city.spawn("sedan", (10, 0), speed=speed)
        car.set_flat(0)
        viewed.run(0.3)
        assert (viewed.scene.emitters.sparks.pool.count > 0) == sparks
    flat, whole = (
        np.ptp(np.array(each.get_tight_bounds()), axis=0)
        for each in viewed.scene.actor_set.actor(car.id).wheels[:2]
    )
    assert (flat[0], flat[2]) == pytest.approx((whole[0], 0.7 * whole[2]), rel=0.08)


@pytest.mark.parametrize(
    ("weapon", "count", "length"), [("pistol", 1, 2), ("rifle", 1, 4), ("shotgun", 8, 1.1)]
)
def test_each_gun_has_its_tracer_which_starts_at_its_muzzle(weapon, count, length):
    viewed = ViewedCity()
    viewed.fire(weapon)
    table, muzzle = viewed.drawn.gunfire.streaks.ring.table, viewed.drawn.crowd.muzzles[viewed.player.id]
    flying = table[table["speed"] > 0]
    assert (len(flying), set(flying["length"])) == (count, {length})
    assert flying["at"] == pytest.approx(np.tile(muzzle, (count, 1)))
    assert muzzle[0] > 0.6
    assert muzzle[2] == pytest.approx(1.4, abs=0.1)
    assert viewed.drawn.gunfire.streaks.pool.count > count  # and the flash
    viewed.run(0.5)
    assert viewed.drawn.gunfire.streaks.pool.count == 0


@pytest.mark.parametrize(("surface", "sparks"), [("concrete", True), ("dirt", False)])
def test_a_shot_strikes_sparks_from_a_wall_and_dust_from_earth(surface, sparks):
    viewed = ViewedCity(ft.Level([ft.Plane(), ft.Box((9, 0), (1, 5, 3), surface=surface)]))
    viewed.fire("pistol")
    assert (viewed.scene.emitters.sparks.pool.count > 0, viewed.scene.emitters.smoke.pool.count > 0) == (
        sparks,
        not sparks,
    )


@pytest.mark.parametrize(
    ("weapon", "blood", "bleeds"),
    [("pistol", True, True), ("pistol", False, False), ("fists", True, False), ("tranquiliser", True, False)],
)
def test_who_bleeds(weapon, blood, bleeds):
    viewed = ViewedCity(blood=blood)
    viewed.city.spawn_person((1.4, 0), "player")
    assert any(isinstance(event, ft.Hurt) for event in viewed.fire(weapon))
    assert (
        (viewed.drawn.blood.mist.pool.count > 0)
        == (viewed.drawn.blood.stains.decals.pool.count > 0)
        == bleeds
    )


def test_the_mist_stays_on_a_runner_and_the_stain_goes_after_thirty_seconds():
    viewed = ViewedCity()
    runner = viewed.city.spawn_person((8, -9), "player")
    runner.control(move=(0, 1), sprint=True)
    viewed.run(1)
    viewed.fire("pistol", math.atan2(runner.position[1], 8))
    viewed.run(0.33)
    assert points_of(viewed.drawn.blood.mist.pool).mean(axis=(0, 1)) == pytest.approx(
        runner.position, abs=0.7
    )
    for ticks, is_there in ((29 * 60, True), (2 * 60, False)):
        viewed.city.step(ticks)
        viewed.run(FRAME)
        assert (viewed.drawn.blood.stains.decals.pool.count > 0) == is_there


def test_a_drive_by_cracks_a_window_until_the_car_is_repaired_or_rewound():
    viewed = ViewedCity()
    viewed.player.get_in(car := viewed.city.spawn("sedan", (5, 0)))
    car.damage(10)
    viewed.run(0.2)
    start = viewed.city.snapshot()
    for undo in (lambda: viewed.city.restore(start), car.repair, car.reset):
        viewed.fire("pistol", math.pi / 2)
        viewed.run(0.4)
        (crack,) = viewed.root.find_all_matches("**/crack")
        assert min(corner.y for corner in crack.get_tight_bounds(viewed.root)) > 0.5
        undo()
        viewed.run(0.1)
        assert not viewed.root.find("**/crack")


def test_a_thrown_strip_unrolls_and_a_tyre_that_crosses_it_pops():
    viewed = ViewedCity()
    viewed.city.throw_nail_strip((12, -4), math.pi / 2, 8)
    for length in (4, 8):
        viewed.run(0.5)
        assert np.ptp(points_of(viewed.drawn.objects.boxes.pool)[..., 1]) == pytest.approx(length, abs=0.3)
    viewed.city.spawn("sedan", (9.5, 0), speed=3.8)
    while not any(isinstance(event, ft.TyreBurst) for event in viewed.run(FRAME)):
        assert viewed.city.time < 3
    assert points_of(viewed.scene.emitters.sparks.pool)[..., 0].mean() == pytest.approx(12, abs=0.5)


@pytest.mark.parametrize(("direction", "speed"), [("up", 0.7), ("down", -0.7)])
def test_an_escalators_steps_run_as_fast_as_it_carries(direction, speed):
    city = ft.City(ft.Level([ft.Plane(), ft.Escalator((0, 0), (4, 2, 3), direction=direction)]))
    view, tops = WorldView(city, p3d.NodePath("root")), []
    for _ in range(3):
        view.update(FRAME, city.advance(FRAME))
        tops.append(points_of(view._scene.city.objects.boxes.pool)[7, :, 2].max())
    assert np.diff(tops) / FRAME == pytest.approx(speed * 3 / 5, abs=1e-3)


def test_a_rocket_is_drawn_in_flight_with_its_trail():
    viewed = ViewedCity()
    viewed.fire("launcher")
    viewed.run(0.5)
    assert points_of(viewed.drawn.objects.boxes.pool)[..., 0].max() == pytest.approx(20, abs=1.5)
    assert np.ptp(points_of(viewed.scene.emitters.smoke.pool)[..., 0]) > 15


def test_endless_chaos_stays_within_the_caps_and_changes_nothing():
    def chaos(city, each_frame):
        city.populate(pedestrians=150)
        player, cars = city.people[0], [city.spawn("bus", (15, 0)), city.spawn("van", (25, 9))]
        player.give("shotgun", 1000)
        for frame in range(200):
            player.control(aim=0.0, fire=True)
            city.explode((30 + frame % 7, frame % 11, 0.5), damage=5)
            cars[1].ignite()
            each_frame()
        return city.state_hash()

    rules, sizes = {"infinite_health": True}, []
    viewed, unseen = ViewedCity(rules=rules), ft.City("flat", rules=rules)
    unseen.spawn_person((0, 0), heading=0)
    unseen.advance(FRAME)

    def frame():
        viewed.run(FRAME)
        sizes.append(
            viewed.root.find_all_matches("**").get_num_paths() - len(viewed.drawn.gunfire.cracks.cracks)
        )

    assert chaos(viewed.city, frame) == chaos(unseen, lambda: unseen.advance(FRAME))
    assert max(sizes) < sizes[0] + 10
    assert viewed.drawn.fires.scorches.decals.pool.count == 32
    assert len(SIZES) < viewed.drawn.crowd.boxes.pool.count <= MAX_FIGURES * (len(SIZES) + 3)


def test_shots_blasts_and_fires_are_heard_and_fade_with_distance():
    def audio(distance):
        city = ft.City("flat")
        listener, gunman = city.spawn_person((0, 0)), city.spawn_person((distance, 0))
        gunman.give("rifle")
        gunman.control(aim=0.0, fire=True)
        city.spawn("sedan", (distance, 5)).ignite()
        city.explode((distance, -20, 1))
        events, render_state = city.step(), city._render_state()
        sounds = Soundscape(city.level).listen_on_foot(
            WorldReader(city).read(), render_state.person(listener.id), events, FRAME, render_state
        )
        return dict(sounds.shots) | {"fire": sounds.loops["fire"][0]}

    near, far = audio(5), audio(30)
    assert all(near[name] > far[name] > 0 for name in ("rifle", "blast", "fire"))


def test_a_picture_with_damaged_tables_is_refused():
    tables = ViewedCity().city._render_state().to_tables()
    for damage in ({"figures": b"x"}, {"facts": b""}, {"figures": b"\x7f" * len(tables["figures"])}):
        with pytest.raises(ft.FishtailError, match=r"run\.rec"):
            CityRenderState.from_tables(tables | damage, "run.rec")
