"""One game with both sides played by the caller, as a PettingZoo AEC environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from mnk.arena import timed_player
from mnk.env.rendering import RENDER_MODES, rendered
from mnk.rules.board import Board, as_board
from mnk.rules.view import view_of
from mnk.support import values
from mnk.support.arrays import Planes


class PettingZooEnv(AECEnv):
    """`player_0` is X. Each sees its own stones first, and an illegal action loses."""

    metadata: ClassVar = {"name": "mnk_v0", "render_modes": RENDER_MODES, "is_parallelizable": False}

    def __init__(self, board: Board | str, render_mode: str | None) -> None:
        super().__init__()
        self._board = board = as_board(board)
        self.possible_agents = ["player_0", "player_1"]
        self.render_mode = render_mode and values.choice("render_mode", render_mode, RENDER_MODES)
        shapes = {"observation": (2, board.rows, board.cols), "action_mask": (board.size,)}
        self._observation_spaces = {
            agent: gymnasium.spaces.Dict({key: gymnasium.spaces.Box(0, 1, shapes[key], np.int8) for key in shapes})
            for agent in self.possible_agents
        }
        self._action_spaces: Any = {agent: gymnasium.spaces.Discrete(board.size) for agent in self.possible_agents}
        self.reset()

    def observation_space(self, agent: str) -> gymnasium.spaces.Dict:
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self._action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._state, self.agents, self.agent_selection = self._board.start(), self.possible_agents[:], "player_0"
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, 0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Planes]:
        view, is_to_move = view_of([self._state], np.zeros(1)), self.possible_agents[self._state.ply % 2] == agent
        stones = view.observation[0] if is_to_move else view.observation[0, ::-1].copy()
        return {"observation": stones, "action_mask": (view.legal[0] & is_to_move).astype(np.int8)}

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            return self._was_dead_step(action)
        other, is_legal = self.possible_agents[mover == "player_0"], timed_player.is_legal(self._state, int(action))
        self._state = self._state.play_cell(int(action)) if is_legal else self._state
        reward = int(self._state.winner is not None) if is_legal else -1
        self.rewards, self._cumulative_rewards[mover] = {mover: reward, other: -reward}, 0
        self.terminations = dict.fromkeys(self.agents, self._state.is_over or not is_legal)
        self.agent_selection = other
        self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return self.render_mode and rendered(self._state, self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""
