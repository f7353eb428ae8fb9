"""The audit on a board too large to solve: the agent plays a strong opponent, and its games are reviewed."""

import time
from dataclasses import dataclass, replace

import numpy as np

from mnk.agents.alphabeta import AlphaBeta
from mnk.agents.expert import Expert
from mnk.agents.faults import Fault
from mnk.analysis.findings import Asker, Findings, Mistake, ask
from mnk.analysis.judge import Judge
from mnk.analysis.review import Verdict, review
from mnk.rules.board import Board, State

GAMES = 12
LAPSES = 0.15  # the share of the opponent's moves that are random: only a win that is offered can be thrown away
OPPONENT_NODES = 5_000


@dataclass
class _Game:
    states: list[State]
    mark: str
    fault: Fault | None
    verdicts: list[Verdict]

    def review(self, judge: Judge, seconds: float) -> None:
        self.verdicts = [
            verdict for verdict in review(self.states, judge, seconds) if verdict.state.to_move == self.mark
        ]

    @property
    def first_mistake(self) -> float:
        return min((verdict.state.ply for verdict in self.verdicts if verdict.is_mistake), default=np.inf)

    def line_to(self, state: State) -> tuple[tuple[int, int], ...]:
        return tuple(after.last_move for after in self.states[1 : state.ply + 1] if after.last_move)


def spar(asker: Asker, board: Board, judge: Judge, seconds: float, rng: np.random.Generator) -> Findings:
    """A third of `seconds` goes to more games, and the rest to the one that has the earliest mistake."""
    opponent = (AlphaBeta("") if board.variant.has_gravity else Expert("", OPPONENT_NODES)).chooser(board)
    games: list[_Game] = []
    spent = 0.0
    while len(games) < 2 or (len(games) < GAMES and spent < seconds / 3):
        game = _Game([board.start()], "XO"[len(games) % 2], None, [])
        while not (state := game.states[-1]).is_over:
            began = time.monotonic()
            if state.to_move == game.mark:
                answer = ask(asker, [state], rng).get(state) or asker.endings[-1]
                spent += time.monotonic() - began
            elif rng.random() < LAPSES * (len(games) > 1):
                answer = state.legal_moves[int(rng.random() * len(state.legal_moves))]
            else:
                answer = opponent(state, rng)
            if isinstance(answer, Fault):
                game.fault = answer
                break
            game.states.append(state.play(answer))
        game.review(judge, seconds / 3 / GAMES)
        games.append(game)
        spent += seconds / 3 / GAMES
    min(games, key=lambda game: game.first_mistake).review(judge, 2 * seconds / 3)

    findings = Findings(is_sample=True)
    for game in games:
        findings.positions[game.mark] += len(game.verdicts) + bool(game.fault)
        for verdict in game.verdicts:
            findings.unsolved[game.mark] += not (verdict.is_sound or verdict.is_mistake)
            if verdict.is_mistake:
                state, right = verdict.state, judge.best(verdict.state, 0)[1]
                findings.note(Mistake(game.line_to(state), state, verdict.move, verdict.before, verdict.after, right))
        if game.fault:
            findings.note(Mistake(game.line_to(game.states[-1]), game.states[-1], game.fault, None, None, ()))
    if (first := findings.shortest) and first.right_moves:
        findings.shortest = replace(first, continuation=judge.line(first.state, first.right_moves[0], 0.1))
    return findings
