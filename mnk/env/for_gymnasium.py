"""One game against an agent, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from mnk.arena.scenario import MAX_SEED
from mnk.env.rendering import RENDER_MODES, rendered
from mnk.env.vector import Env
from mnk.rules.board import Board
from mnk.rules.view import state_of
from mnk.support import values
from mnk.support.arrays import Flags, Planes
from mnk.support.errors import InputError


class GymnasiumEnv(gymnasium.Env[Planes, int]):
    """The learner's stones are always the first plane. An illegal action loses, as tools that know no masks expect."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012  (as Gymnasium declares it)

    def __init__(self, board: Board | str, opponent: object, first: str, render_mode: str | None) -> None:
        self.render_mode = render_mode and values.choice("render_mode", render_mode, RENDER_MODES)
        if opponent is None:
            raise InputError('a Gymnasium environment needs an opponent, such as "ai2"; for self-play use mnk.Env')
        self._env = Env(board, 1, opponent=opponent, first=first)
        board = self._env.board
        self.observation_space = gymnasium.spaces.Box(0, 1, (2, board.rows, board.cols), np.int8)
        self.action_space: Any = gymnasium.spaces.Discrete(board.size)
        self._dice: np.random.Generator | None = None  # the `np_random` from which the games in play were seeded
        self._view = self._env.reset()
        self._shown = self._view.observation[0]
        self._is_fresh = True  # a new game has begun, and the learner has not seen it

    def action_masks(self) -> Flags:
        """Where sb3-contrib looks. Others look for "action_mask" in the info."""
        return self._view.legal[0].copy()

    def _info(self) -> dict[str, Any]:
        """A step's info.

        After a game's last step the mask is the next game's, so that a policy can always pick an action.
        """
        return {"action_mask": self.action_masks().astype(np.int8)}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Planes, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is None and self.np_random is not self._dice:
            seed = int(self.np_random.integers(MAX_SEED))
        if seed is not None or not self._is_fresh:
            self._view = self._env.reset(None if seed is None else seed % MAX_SEED)
        self._dice, self._is_fresh = self.np_random, False
        self._show(self._view.observation[0])
        return self._view.observation[0].copy(), self._info()

    def _show(self, stones: Planes) -> None:
        self._shown = stones
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        return self.render_mode and rendered(state_of(self._env.board, self._shown, -1), self.render_mode)

    def step(self, action: int) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        cell, before = int(action), self._view.observation[0].copy()
        if not (0 <= cell < self._env.board.size and self._view.legal[0, cell]):
            return before, -1.0, True, False, self._info() | {"illegal": True}
        self._view, reward, done = self._env.step([cell])
        self._is_fresh = bool(done[0])
        self._show(self._env.final_observation[0] if done[0] else self._view.observation[0])
        if not done[0]:
            return self._view.observation[0].copy(), 0.0, False, False, self._info()
        final = self._env.final_observation[0]
        own_first = final if final[0].flat[cell] else final[::-1].copy()
        return own_first, float(reward[0]), True, False, self._info()
