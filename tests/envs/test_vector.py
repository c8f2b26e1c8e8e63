"""The native vector environment, against Gymnasium's own loop over single ones."""

import sys

import numpy as np
import pytest
from env_drivers import TASKS, make, make_vec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import fishtail as ft
from fishtail.envs import parallel_env

VARIED = {"mass_scale": (0.9, 1.1), "grip_scale": (0.7, 1.0)}


def random_actions(envs, steps):
    actions = np.random.default_rng(0).uniform(-1, 1, (steps // 10, *envs.action_space.shape))
    actions[..., 0] = abs(actions[..., 0])
    return np.repeat(actions, 10, axis=0).astype(np.float32)


def history(envs, seed, steps=60):
    return [envs.reset(seed=seed), *map(envs.step, random_actions(envs, steps))]


def masked(info):
    """Gymnasium leaves what is masked out undefined."""
    return {
        name: masked(value) if isinstance(value, dict) else np.array(value[info[f"_{name}"]].tolist())
        for name, value in info.items()
        if not name.startswith("_")
    }


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("task", TASKS)
def test_it_is_a_loop_of_single_environments_bit_for_bit(task, mode):
    options = {"max_episode_steps": 35, **VARIED}
    native = make_vec(task, autoreset_mode=mode, **options)
    looped = make_vec(task, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert isinstance(native.batch, ft.Batch) and native.metadata["autoreset_mode"] is mode
    assert data_equivalence(native.reset(seed=7), looped.reset(seed=7), exact=True)
    endings = np.zeros(2)
    for actions in random_actions(native, 120):
        (*ours, our_info), (*theirs, their_info) = native.step(actions), looped.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        assert data_equivalence(masked(our_info), masked(their_info), exact=True)
        endings += ours[2].sum(), ours[3].sum()
        if mode is AutoresetMode.DISABLED and (ended := ours[2] | ours[3]).any():
            assert np.array_equal(
                *(each.reset(options={"reset_mask": ended})[0] for each in (native, looped))
            )
    assert endings.all()


def test_a_seed_repeats_exactly_whatever_came_before_and_on_any_number_of_threads():
    envs = make_vec(count=300, threads=3, grip_scale=(0.7, 1))
    first, other, again = history(envs, 1), history(envs, 1000), history(envs, 1)
    assert data_equivalence(first, again, exact=True) and not np.array_equal(first[0][0], other[0][0])
    assert data_equivalence(
        first, history(make_vec(count=300, threads=1, grip_scale=(0.7, 1)), 1), exact=True
    )
    assert all(step[0] in envs.observation_space for step in first) and any(
        step[2].any() for step in first[1:]
    )


def test_gymnasium_s_wrappers_work_on_it():
    steps = history(RecordEpisodeStatistics(make_vec(max_episode_steps=5)), 0, 20)
    assert steps[11][4]["episode"]["l"].tolist() == [5] * 4


def test_a_refusal_names_its_cause_and_changes_nothing():
    envs, twin = make_vec(max_episode_steps=10), make_vec(max_episode_steps=10)
    history(envs, 0, 10), history(twin, 0, 10)  # Each row is now due to be reset.
    broken = np.ones((4, 2))
    broken[2, 1] = np.nan
    for call, words in [
        (lambda: envs.step(broken), r"actions\[2, 1\]"),
        (lambda: envs.step(np.ones((3, 2))), r"shape \(4, 2\)"),
        (lambda: envs.step(np.ones(2)), r"shape \(4, 2\)"),
        (lambda: envs.reset(seed=[1, 2]), "seed takes one number or 4"),
        (lambda: envs.reset(seed=-1), "seed"),
        (lambda: envs.reset(seed=5, options={"reset_mask": [1, 2]}), "reset_mask"),
        (lambda: envs.reset(seed=5, options={"mask": 1}), "did you mean 'reset_mask'"),
        (lambda: make_vec(autoreset_mode="never"), "autoreset_mode"),
        (lambda: make_vec(count=0), "num_envs"),
        (lambda: make_vec(count=65, render_mode="rgb_array"), "at most 64"),
    ]:
        with pytest.raises(ft.InputError, match=words):
            call()
    assert envs.batch.tick == twin.batch.tick
    assert np.array_equal(envs.batch.controls.throttle, twin.batch.controls.throttle)
    for actions in random_actions(envs, 10):
        assert data_equivalence(envs.step(actions), twin.step(actions), exact=True)


def test_each_row_is_drawn_as_its_single_environment_is_even_after_another_has_closed():
    drawn = {"render_mode": "rgb_array", "render_size": (160, 90)}
    envs, single = make_vec(count=2, **drawn), make(**drawn)
    envs.reset(seed=0), single.reset(seed=1)
    start = single.render()
    check_env(make("Trail", **drawn).unwrapped)
    envs.render()
    for _ in range(8):
        envs.step([[0, 0], [1, 0]]), single.step([1, 0])
        pictures, picture = envs.render(), single.render()
    assert (picture.shape, picture.dtype) == ((90, 160, 3), np.uint8)
    assert np.array_equal(pictures[1], picture)
    assert not np.array_equal(pictures[0], picture) and not np.array_equal(start, picture)
    red, _, blue = picture[:10].mean(axis=(0, 1))
    assert blue > red + 30  # The sky.
    envs.close()
    single.reset(seed=1)
    assert np.array_equal(single.render(), start)
    single.close()


def test_with_autoreset_disabled_a_row_that_has_ended_must_be_reset():
    envs = make_vec(autoreset_mode="Disabled", max_episode_steps=10)
    history(envs, 0, 10)
    envs.reset(options={"reset_mask": np.array([True, True, False, True])})
    with pytest.raises(ResetNeeded, match=r"rows \[2\]"):
        envs.step(np.zeros((4, 2)))
    assert envs.batch.tick == 40
    envs.reset(options={"reset_mask": np.array([False, False, True, False])})
    assert not envs.step(np.zeros((4, 2)))[3].any()


def test_np_random_and_its_seed_are_what_the_episodes_come_from():
    envs, twin, single = make_vec(), make_vec(), make()
    assert np.array_equal(envs.reset()[0], twin.reset(seed=envs.np_random_seed)[0])
    twin.reset(seed=99)
    for each in (envs, twin, single):
        each.np_random = np.random.default_rng(5)
    observations = envs.reset()[0]
    assert np.array_equal(observations, twin.reset()[0]) and len(np.unique(observations, axis=0)) == 4
    assert np.array_equal(observations[0], single.reset()[0])
    envs.reset(seed=7, options={"reset_mask": np.arange(4) > 0})
    assert (envs.np_random_seed, envs.np_random.random()) == (-1, single.np_random.random())


@pytest.mark.parametrize("maker", [make, make_vec, parallel_env])
def test_only_a_picture_needs_the_view_extra(maker, monkeypatch):
    monkeypatch.setitem(sys.modules, "panda3d", None)
    env = maker(render_mode="rgb_array")
    env.reset(seed=0)
    with pytest.raises(ft.FishtailError, match="'view' extra"):
        env.render()
    env.close()
