"""The peers' speeds. They play at random, having no levels, and raise ImportError if they are not installed."""

import random
from typing import Any

from benchmarks.tools import rate_of
from mnk import Board

PGX_BATCH = 4096
BOARDS_A_STEP, STEPS = 1024, 100


def _openspiel_game(board: Board) -> Any:
    import pyspiel

    return pyspiel.load_game("mnk", {"m": board.cols, "n": board.rows, "k": board.k})


def _openspiel_search(board: Board, simulations: int, rollouts: int) -> None:
    import pyspiel

    game, evaluator = _openspiel_game(board), pyspiel.RandomRolloutEvaluator(rollouts, 0)
    pyspiel.MCTSBot(game, evaluator, 2, simulations, 1000, False, 0, False).mcts_search(game.new_initial_state())


def openspiel_rollouts(board: Board) -> float:
    """Whole games inside C++: a search of one simulation, whose evaluator makes that many rollouts."""
    return rate_of(lambda games: _openspiel_search(board, simulations=1, rollouts=games))


def openspiel_python_loop(board: Board) -> float:
    game = _openspiel_game(board)

    def play(games: int) -> None:
        for _ in range(games):
            state = game.new_initial_state()
            while not state.is_terminal():
                state.apply_action(random.choice(state.legal_actions()))

    return rate_of(play)


def openspiel_mcts(board: Board) -> float:
    """Simulations of its C++ MCTSBot, with one rollout each."""
    return rate_of(lambda simulations: _openspiel_search(board, simulations, rollouts=1))


def pgx_games(board: Board) -> float | None:
    """Of these games, Pgx has only tic-tac-toe."""
    if board != Board(3, 3, 3):
        return None
    import jax
    import pgx

    game = pgx.make("tic_tac_toe")

    @jax.jit
    def batch(key: Any) -> Any:
        def move(states: Any, key: Any) -> tuple[Any, Any]:
            logits = jax.numpy.where(states.legal_action_mask, 0.0, -jax.numpy.inf)
            states = jax.vmap(game.step)(states, jax.random.categorical(key, logits))
            return states, states.rewards.sum(axis=0)

        starts = jax.vmap(game.init)(jax.random.split(key, PGX_BATCH))
        return jax.lax.scan(move, starts, jax.random.split(key, board.size))[1]

    return PGX_BATCH * rate_of(lambda count: [batch(jax.random.key(i)).block_until_ready() for i in range(count)])


def pgx_steps(name: str) -> float:
    """One compiled call a step, in which finished games start anew."""
    import jax
    import pgx

    game, keys = pgx.make(name), jax.random.split(jax.random.key(0), BOARDS_A_STEP)
    starts = jax.vmap(game.init)(keys)

    @jax.jit
    @jax.vmap
    def step(state: Any, action: Any, start: Any) -> Any:
        state = game.step(state, action)
        return jax.tree.map(lambda new, old: jax.numpy.where(state.terminated, new, old), start, state), state.rewards

    states, moves = starts, []
    for number in range(STEPS):
        logits = jax.numpy.where(states.legal_action_mask, 0.0, -jax.numpy.inf)
        moves.append(jax.random.categorical(jax.random.key(number), logits))
        states, _ = step(states, moves[-1], starts)

    def replay(times: int) -> None:
        for _ in range(times):
            states = starts
            for actions in moves:
                states, _ = step(states, actions, starts)
                states.observation.block_until_ready()  # a learner needs it before it can choose

    return BOARDS_A_STEP * STEPS * rate_of(replay)


def bitbully_values(games: list[str]) -> list[int]:
    """Win, draw or loss after each string of columns: two searches with a null window, and no opening book."""
    from bitbully import bitbully_core

    solver, values = bitbully_core.BitBullyCore(), []
    for columns in games:
        board = bitbully_core.BoardCore()
        board.setBoard(list(map(int, columns)))
        values.append(1 if solver.negamax(board, 0, 1, 0) > 0 else -1 if solver.negamax(board, -1, 0, 0) < 0 else 0)
    return values


def bitbully_distances(games: list[str]) -> list[int | None]:
    """By its own driver for exact scores, with no opening book."""
    from bitbully import bitbully_core

    solver, distances = bitbully_core.BitBullyCore(), []
    for columns in games:
        board = bitbully_core.BoardCore()
        board.setBoard(list(map(int, columns)))
        score = solver.mtdf(board, 0)
        distances.append(solver.scoreToMovesLeft(score, board) if score else None)
    return distances
