"""A Kaggle ConnectX agent, called as kaggle-environments calls it."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from mnk.agents.external.calls import flat_marks
from mnk.agents.faults import Fault, does_not_load
from mnk.rules.board import Board, State
from mnk.rules.games import FaultKind
from mnk.support.families import own_time

TIMES = {"episodeSteps": 1000, "actTimeout": 2, "runTimeout": 1200, "agentTimeout": 60, "timeout": 2}
OVERAGE_SECONDS = 60.0


class Fields(dict[str, Any]):
    """Read by key or as attributes."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self.__dict__ = self


def is_kaggles(function: object) -> bool:
    """Whether the names of a function's parameters are those of a Kaggle agent."""
    names = list(inspect.signature(function).parameters) if inspect.isfunction(function) else []
    return (
        bool(names)
        and names[0].lower().startswith("obs")
        and all(name.lower().startswith(("conf", "cfg")) for name in names[1:2])
    )


def last_callable(module: object) -> Callable[..., Any]:
    return [value for name, value in vars(module).items() if callable(value) and not name.startswith("__")][-1]


class Kaggle:
    """`renew` gives the function as it is in a file that has just been run, since Kaggle runs it for each game.

    One that `needs_start` may set itself up in a game's first step, so it is shown that step before a later one.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        board: Board,
        path: str = "",
        renew: Callable[[], Any] | None = None,
        needs_start: bool = False,
    ) -> None:
        self._function, self._renew, self._needs_start = function, renew, needs_start
        self._has_started, self._odd_type = False, ""
        self._overage = OVERAGE_SECONDS  # what is left in this game, for moves that take longer than actTimeout
        self._configuration = TIMES | {
            "columns": board.cols,
            "rows": board.rows,
            "inarow": board.k,
            "__raw_path__": path,
        }
        self._count = getattr(getattr(function, "__code__", None), "co_argcount", 2)
        name = getattr(function, "__name__", type(function).__name__)
        if not board.variant.has_gravity:
            raise does_not_load(
                f"{name} is a Kaggle agent, which answers with a column; use connect4 or another board with gravity"
            )
        try:
            inspect.signature(function).bind(*range(min(self._count, 2)))
        except TypeError:
            found = f"{name}{inspect.signature(function)}"
            raise does_not_load(
                f"Kaggle plays a file's last function, here {found}; put agent(observation, configuration) last"
            ) from None

    def new_game(self) -> None:
        self._overage, self._has_started = OVERAGE_SECONDS, False
        if self._renew:
            self._function = self._renew()

    def problems(self) -> list[str]:
        if not self._odd_type:
            return []
        return [f"It answers with a {self._odd_type}, which Kaggle counts as an invalid move. Return int(column)."]

    def __call__(self, state: State, rng: np.random.Generator) -> Any:
        if self._needs_start and not self._has_started and state.ply > 1:
            start, bottom_row = state.board.start(), state.board.cells[-state.board.cols :]
            self._ask(start.play(next(cell for cell in bottom_row if state[cell] == "X")) if state.ply % 2 else start)
        self._has_started, column = True, self._ask(state)
        if isinstance(column, np.generic):
            self._odd_type = f"numpy.{type(column).__name__}"
        return column

    def _ask(self, state: State) -> Any:
        board, mark = flat_marks(state, (0, 1, 2)), 1 + state.ply % 2
        observation = {"remainingOverageTime": self._overage, "step": state.ply, "board": board, "mark": mark}
        began = own_time()
        column = self._function(*(Fields(observation), Fields(self._configuration))[: self._count])
        self._overage -= max(own_time() - began - TIMES["actTimeout"], 0)
        if self._overage < 0:
            terms = f"{TIMES['actTimeout']} s a move, and {OVERAGE_SECONDS:g} s more in a game"
            raise Fault(FaultKind.LOST_ON_TIME, f"lost on time: Kaggle allows {terms}")
        return column
