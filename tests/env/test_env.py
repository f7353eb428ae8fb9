import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import mnk
from mnk.rules.board import as_board
from pipeline.stats.intervals import is_beyond_chance
from tests.reference import EXACT

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the checkers' advice on taste


def at_random(view):
    return (view.legal.cumsum(1) > (view.random * view.legal.sum(1)).astype(int)[:, None]).argmax(1)


def first_results(env):
    """The reward with which each board's first game ends."""
    view, results = env.reset(), np.full(env.size, np.nan)
    while np.isnan(results).any():
        view, reward, done = env.step(at_random(view))
        results = np.where(done & np.isnan(results), reward, results)
    return results


@pytest.mark.parametrize("first", "ab")
@pytest.mark.parametrize(("opponent", "level"), [("ai2", "ai2"), ("bots.py:at_random", "ai0"), ("bots.py:Many", "ai0")])
def test_rewards_against_an_opponent_match_the_exact_odds(agents, opponent, level, first):
    results = first_results(mnk.Env("3x3x3", 4000, opponent=opponent, first=first))
    counts = [(results == reward).sum() for reward in ((1, -1, 0) if first == "a" else (-1, 1, 0))]
    order = ("ai0", level) if first == "a" else (level, "ai0")
    assert not is_beyond_chance(np.array(counts), np.array(EXACT["3x3x3", *order][:3]))


def test_a_seed_gives_the_same_games():
    one, again, other = (first_results(mnk.Env("4x4x3", 99, seed, "heuristic")) for seed in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(*(mnk.Env("4x4x3", 9, seed).reset().random for seed in (1, 2)))
    assert (other == -1).mean() > 0.8


@pytest.mark.parametrize("opponent", [None, "ai2"])
def test_returned_arrays_are_the_callers_and_an_illegal_move_changes_nothing(opponent):
    env, twin = (mnk.Env("connect4", 50, opponent=opponent) for _ in range(2))
    view, kept = env.reset(), []
    twin.reset()
    for _ in range(30):
        cells = at_random(view)
        for bad in (-1, 42, int(view.legal[7].argmin())):
            with pytest.raises(ValueError, match="board 7"):
                env.step(np.where(np.arange(50) == 7, bad, cells))
        view.observation[:], view.legal[:] = 9, False
        view, *rest = env.step(cells)
        twins_view, *twins_rest = twin.step(cells)
        arrays = (*twins_view, *twins_rest, twin.final_observation)
        np.testing.assert_equal((*view, *rest, env.final_observation), arrays)
        kept.append((arrays, [array.copy() for array in arrays]))
    for arrays, copies in kept:
        np.testing.assert_equal(arrays, copies)


@pytest.mark.parametrize(("board", "count"), [("4x4x3", 8), ("3x4x3", 4), ("connect4", 2)])
def test_a_symmetry_maps_games_onto_games(board, count):
    images = mnk.Env(board, 1).symmetries
    env = mnk.Env(board, count)
    view = env.reset()
    assert images.shape == (count, as_board(board).size)
    for _ in range(40):
        cell = at_random(view)[0]
        view, reward, done = env.step((images == cell).argmax(1))
        assert len({*zip(reward, done, strict=True)}) == 1
        assert np.array_equal(view.legal, view.legal[0][images])


def test_an_opponents_fault_is_the_learners_win_and_is_told(agents):
    env = mnk.Env("3x3x3", 5, opponent="bots.py:raises", first="a")
    view = env.reset()
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        _, reward, done = env.step(at_random(view))
    assert (reward.tolist(), done.all(), env.forfeits) == ([1] * 5, True, 5)


@pytest.mark.parametrize("board", ["3x3x3", "connect4", "9x9x5-renju"])
def test_the_adapters_pass_their_libraries_checkers(board):
    check_env(mnk.env.gymnasium_env(board, "ai2"))
    api_test(mnk.env.pettingzoo_env(board), num_cycles=100)
    seed_test(lambda: mnk.env.pettingzoo_env(board), num_cycles=50)


def test_gymnasium_shows_the_last_position_with_the_learners_stones_first():
    env, rewards = mnk.env.gymnasium_env("3x3x3", "ai1"), set()
    for seed in range(60):
        (_, info), own, is_over = env.reset(seed=seed), [], False
        while not is_over:
            assert np.array_equal(info["action_mask"], env.action_masks())
            own.append(int(env.action_masks().argmax()))
            stones, reward, is_over, _, info = env.step(own[-1])
        assert np.flatnonzero(stones[0]).tolist() == sorted(own)
        rewards.add(reward)
    assert {1, -1} <= rewards


def test_pettingzoo_shows_the_loser_its_reward():
    env, moves, last_rewards = mnk.env.pettingzoo_env("3x3x3"), iter([0, 3, 1, 4, 2]), {}
    for agent in env.agent_iter():
        _, last_rewards[agent], is_over, _, _ = env.last()
        env.step(None if is_over else next(moves))
    assert last_rewards == {"player_0": 1, "player_1": -1}


@pytest.mark.parametrize("first", ["b", "random"])
def test_an_opponent_that_forfeits_on_its_first_move_pays_a_win_for_each(agents, first):
    env = mnk.Env("3x3x3", 4, opponent="bots.py:raises", first=first)
    view, total = env.reset(), 0
    for _ in range(3):
        view, reward, _ = env.step(at_random(view))
        total += reward.sum()
    assert total == env.forfeits == 12


@pytest.mark.parametrize("opponent", ["ai2", "heuristic", "bots.py:at_random"])
def test_an_environment_with_an_opponent_can_be_pickled_in_the_middle_of_a_game(agents, opponent):
    env = mnk.env.gymnasium_env("connect4", opponent)
    env.reset(seed=1)
    env.step(38 if env.action_masks()[38] else 31)
    twin, cell = pickle.loads(pickle.dumps(env)), env.action_masks().argmax()
    np.testing.assert_equal(twin.step(cell), env.step(cell))


def test_gymnasium_draws_from_np_random_and_renders():
    def starts(seed):
        env = mnk.env.gymnasium_env("connect4", "ai0", "b", render_mode="ansi")
        env.np_random = np.random.default_rng(seed)
        return [env.reset() and env.render() for _ in range(6)]

    assert (starts(1) == starts(1) != starts(2), "X" in starts(1)[0]) == (True, True)


def test_pettingzoo_takes_a_dead_step_after_truncation():
    env = mnk.env.pettingzoo_env("3x3x3", render_mode=None)
    env.truncations = dict.fromkeys(env.agents, True)
    for _ in env.agent_iter():
        env.step(None)
    assert env.agents == []


def test_a_size_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: type("Memory", (), {"available": 10**9, "total": 10**9}))
    with pytest.raises(ValueError, match=r"takes about 4,... MB, and 1,000 MB are free"):
        mnk.Env("15x15x5", size=10**6)
