"""Whole games against ai2, which show an agent as it really plays, and whether it needs to be asked in order."""

from collections.abc import Sequence

import numpy as np

from mnk.agents.base import Agent
from mnk.agents.faults import Fault
from mnk.agents.levels import Ai2
from mnk.analysis.fixed_sets import Line
from mnk.analysis.questions import Answer, Question, Questioner, is_same
from mnk.arena.timed_player import TimedPlayer
from mnk.rules.games import states_after

REPEATS = 6  # in order and out of it; an agent with dice of its own passes for one that remembers once in 4,000
MOST_DOUBTS, MOST_ASKED_AGAIN = 3, 24
OPPONENT = Ai2("")
Turn = tuple[Question, Answer]


def play(questioner: Questioner, marks: str, against: Agent = OPPONENT) -> list[list[Turn]]:
    """The agent's turns in one game for each of the `marks`. Games side by side need a generator each."""
    rngs = questioner.rng.spawn(len(marks)) if questioner.timed.agent.concurrency else [questioner.rng] * len(marks)
    games = list(zip(marks, rngs, strict=True))
    return questioner.each(lambda game, timed: _turns(questioner, timed, against, *game), games)


def _turns(
    questioner: Questioner, timed: TimedPlayer, against: Agent, mark: str, rng: np.random.Generator
) -> list[Turn]:
    board, turns = questioner.board, list[Turn]()
    opponent, state, line = against.chooser(board), board.start(), Line()
    while not state.is_over:
        if state.to_move == mark:
            question = Question(state, line, rng.random(), turns[-1][0] if turns else None)
            if (answer := questioner.put(question, timed)) is None:
                break
            turns.append((question, answer))
        else:
            answer = opponent(state, rng)
        if isinstance(answer, Fault):
            break
        state, line = state.play(answer), (*line, board.numbers[answer])
    return turns


def judge_game(questioner: Questioner, turns: Sequence[Turn], nodes: int) -> None:
    if turns:
        last, answer = turns[-1]
        states = states_after(questioner.board, last.line)
        if not isinstance(answer, Fault):
            states.append(last.state.play(answer))
        for _ in questioner.judge.prove_game(states, nodes):
            pass
    for question, answer in turns:
        questioner.note(question, answer, 0)


def depends_on_order(questioner: Questioner, question: Question) -> bool:
    """Whether it always gives one answer when its game leads up to the question, and another when it does not."""
    in_order = questioner.put_in_order(question)
    return in_order is not None and all(
        not is_same(questioner.put(question), in_order) and is_same(questioner.put_in_order(question), in_order)
        for _ in range(REPEATS)
    )


def remembers(questioner: Questioner, games: Sequence[Sequence[Turn]]) -> bool:
    """Some of its moves in these games are asked again, backwards and with the same random numbers."""
    turns = [turn for turns in games for turn in turns[:0:-1] if not isinstance(turn[1], Fault)][:MOST_ASKED_AGAIN]
    again = questioner.each(questioner.put, [question for question, _ in turns])
    if turns and 2 * sum(isinstance(answer, Fault) for answer in again) >= len(turns) > 2:
        return True
    doubts = [question for (question, answer), other in zip(turns, again, strict=True) if other not in (answer, None)]
    return any(depends_on_order(questioner, question) for question in doubts[:MOST_DOUBTS])


def needs_whole_games(timed: TimedPlayer) -> bool:
    """Whether it `remembers`, found in a few games."""
    if not timed.agent.is_external:
        return False
    with timed:
        questioner = Questioner(timed, 0) if not timed.load() else None
        if not questioner or questioner.sees_only_stones:
            return False
        return remembers(questioner, play(questioner, "XOXO"))
