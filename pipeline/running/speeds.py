"""How long each agent takes over a game, from which the length of a new scenario's games is foreseen."""

from mnk.arena.scenario import Scenario
from mnk.rules.board import Board
from mnk.rules.games import FaultKind
from pipeline.running.task import PlayedTask


class AgentSpeeds:
    def __init__(self) -> None:
        self._timed: dict[tuple[Board, str], tuple[float, int]] = {}  # an agent's seconds, and the games they were for

    def note(self, scenario: Scenario, result: PlayedTask) -> None:
        tallies = [batch.tally for batch in result.batches]
        if any(tally.faults[:, [FaultKind.TIMEOUT, FaultKind.WITHDRAWN]].any() for tally in tallies):
            return
        games = result.games
        thinking = [sum(tally.seconds[side] for tally in tallies) for side in range(2)]
        overhead = (result.seconds - sum(thinking)) / 2
        for agent, agents_seconds in zip(scenario.agents, thinking, strict=True):
            seconds, count = self._timed.get((scenario.board, agent.name), (0.0, 0))
            self._timed[scenario.board, agent.name] = seconds + agents_seconds + overhead, count + games

    def seconds_a_game(self, scenario: Scenario) -> float | None:
        """The time of a scenario's game, foreseen from its agents' games against others."""
        timed = [self._timed.get((scenario.board, agent.name)) for agent in scenario.agents]
        return sum(totals[0] / totals[1] for totals in timed if totals) if all(timed) else None
