"""Measuring an agent that keeps its own board. It cannot be set down in a position, so its own games are marked."""

import itertools

from mnk.agents.levels import Ai1, Ai2
from mnk.analysis import fixed_sets, sample_games
from mnk.analysis.questions import Questioner, Source
from mnk.analysis.sample_games import Turn
from mnk.analysis.tactics.labels import Labeller
from mnk.analysis.tactics.marks import Attempt, Marks
from mnk.rules.board import State

SET_NAME = "own-games"
GAMES, MOST_POSITIONS = 100, 200


def play(questioner: Questioner) -> list[Turn]:
    """Play whole games, and return the agent's first turn in each different position, the fullest boards first."""
    questioner.begin(Source.ACCURACY_SET)
    turns = dict[State, Turn]()
    for opponent in (Ai1(""), Ai2("")):
        for turn in itertools.chain(*sample_games.play(questioner, "XO" * (GAMES // 4), opponent)):
            turns.setdefault(turn[0].state, turn)
    return sorted(turns.values(), key=lambda turn: -turn[0].state.ply)


def judge(questioner: Questioner, turns: list[Turn]) -> None:
    """Note its answers in the positions in which some move is wrong."""
    nodes = fixed_sets.question_nodes(questioner.judge)
    for question, answer in turns[:MOST_POSITIONS]:
        position = fixed_sets.Position(question.line, question.state)
        if fixed_sets.with_a_wrong_move(position, questioner.judge, questioner.rng):
            questioner.note(question, answer, nodes)


def marks(questioner: Questioner, turns: list[Turn], depth: int) -> Marks:
    labeller = Labeller(questioner.board, depth)
    labelled = ((labeller.label(question.line, question.state), answer) for question, answer in turns)
    return Marks(depth, [Attempt(tactic, answer) for tactic, answer in labelled if tactic])
