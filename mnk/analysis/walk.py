"""A breadth-first walk over the positions that an agent can reach, so that its first mistake is a shortest one."""

from typing import NamedTuple

from mnk.agents.faults import Fault
from mnk.analysis.fixed_sets import Line
from mnk.analysis.questions import Answer, Question, Questioner, is_same
from mnk.rules.board import State
from mnk.rules.memo import start_of

# A question is put again until it has brought nothing new so many times in a row, so that an agent that plays at
# random shows its choices. Many vary only their first move. The first moves are also the slowest to ask for.
PATIENCE, FIRST_MOVE_PATIENCE, VARYING_PATIENCE, VARYING_EARLY_PATIENCE = 1, 3, 16, 6
MOST_ASKS, MOST_REPEATS = 64, 40_000  # of one question, and of all those with one number of moves
EARLY_PLIES = 4  # every move here leads to many positions
WIDTH_AFTER_A_MISTAKE = 5000  # from then on, the walk only looks for a simpler one


class _Reached(NamedTuple):
    state: State
    line: Line
    earlier: Question | None


class Walk:
    def __init__(self, questioner: Questioner, width: int, nodes: int) -> None:
        """At most `width` positions are looked at for each number of moves made, each judged within `nodes`."""
        self._questioner, self._width, self._nodes = questioner, width, nodes
        self.is_whole = True  # whether it has left out no position that it came to
        self.has_found_a_mistake = False

    def run(self) -> None:
        agents_turn = opponents_turn = [_Reached(start_of(self._questioner.board), (), None)]
        while agents_turn or opponents_turn:
            after_agent = self._after_agent(agents_turn)
            after_opponent = [
                _Reached(after := place.state.play(move), (*place.line, after.last_cell), place.earlier)
                for place in opponents_turn
                for move in place.state.legal_moves
            ]
            agents_turn, opponents_turn = self._narrowed(after_opponent), self._narrowed(after_agent)

    def _narrowed(self, reached: list[_Reached]) -> list[_Reached]:
        distinct: dict[object, _Reached] = {}
        for place in reached:
            if not place.state.is_over:
                distinct.setdefault(self._questioner.key(place.state, place.line), place)
        kept = list(distinct.values())
        width = min(self._width, WIDTH_AFTER_A_MISTAKE) if self.has_found_a_mistake else self._width
        if len(kept) <= width:
            return kept
        self.is_whole = False
        return [kept[index] for index in sorted(self._questioner.rng.choice(len(kept), width, replace=False))]

    def _after_agent(self, reached: list[_Reached]) -> list[_Reached]:
        randoms = self._questioner.rng.random(len(reached)).tolist()
        questions = [
            Question(place.state, place.line, random, place.earlier)
            for place, random in zip(reached, randoms, strict=True)
        ]
        answered = self._questioner.ask_once(questions)
        self.is_whole &= len(answered) == len(questions)
        self._judge(answered)
        answered += self._other_answers(answered)
        return [
            _Reached(after := question.state.play(answer), (*question.line, after.last_cell), question)
            for question, answer in answered
            if not isinstance(answer, Fault)
        ]

    def _judge(self, answered: list[tuple[Question, Answer]]) -> None:
        for question, answer in answered:
            self.has_found_a_mistake |= bool(self._questioner.note(question, answer, self._nodes).mistake)

    def _patience(self, ply: int, is_worth_many: bool) -> int:
        if self.has_found_a_mistake:
            return 0
        if self._questioner.varies and is_worth_many:
            return VARYING_EARLY_PATIENCE if ply < 2 else VARYING_PATIENCE
        return PATIENCE if ply else FIRST_MOVE_PATIENCE

    def _worth_many_tries(self, questions: list[Question]) -> set[Line]:
        """One question for each set of stones, where another answer could be wrong or could lead to a known mistake."""
        judge, lines = self._questioner.judge, {question.state: question.line for question in questions}
        if not judge.knows_all or any(finding.verdict.mistake for finding in self._questioner.findings):
            return set(lines.values())
        values = {state: {judge.move_value(state, move, 0) for move in state.legal_moves} for state in lines}
        return {line for state, line in lines.items() if len(values[state]) > 1 or state.ply < EARLY_PLIES}

    def _other_answers(self, answered: list[tuple[Question, Answer]]) -> list[tuple[Question, Answer]]:
        seen = {question.line: [answer] for question, answer in answered}
        repeats, found = dict.fromkeys(seen, 0), []
        worth_many = self._worth_many_tries([question for question, _ in answered])
        for _ in range(min(MOST_ASKS, 1 + MOST_REPEATS // (1 + len(answered)))):
            unsure = [
                question
                for question, _ in answered
                if len(seen[line := question.line]) < len(question.state.legal_moves)
                and repeats[line] < self._patience(len(line), line in worth_many)
            ]
            if not (again := self._questioner.ask_again(unsure)):
                break
            for question, answer in again:
                repeats[question.line] += 1
                if not any(is_same(answer, other) for other in seen[question.line]):
                    repeats[question.line], self._questioner.varies = 0, True
                    seen[question.line].append(answer)
                    found.append((question, answer))
                    self._judge([(question, answer)])
        return found
