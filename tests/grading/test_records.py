"""From what was found to the marks, on made-up findings."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from mnk.analysis.auditing import Audit
from pipeline.grading.assignment import read_assignment
from pipeline.grading.exports import Student
from pipeline.grading.gradebook import shared_failures
from pipeline.grading.records import Record, _sight
from pipeline.grading.tasks import Played
from pipeline.grading.tournament import Tournament

ASSIGNMENT = "board: 3x3x3\nopponents: [ai2]\ntournament_games: 40\npoints: {score_ai2: 70, accuracy: 30}\n"


@pytest.fixture
def record():
    Path("assignment.yaml").write_text(ASSIGNMENT)
    assignment = read_assignment(Path("assignment.yaml"))

    def make(name="ann", wins=1, accuracy=0.5, faults=None, **keys):
        audit = Audit(True, 0, "", "", accuracy, accuracy, accuracy, counts={"TIMEOUT": 1, "MISSED_WIN": 4})
        match = Played(wins, 0, 3 - wins, (3 - wins, 0, wins), (), 0, faults or {}, 0, 0)
        return Record(assignment, Student(name), audit=audit, matches={"ai2": match}, **keys)

    return make


def test_a_grade_is_the_points_of_its_shares_to_two_places(record):
    assert record().grade.mean == 38.33


def test_a_part_that_could_not_be_measured_earns_what_the_others_do(record):
    assert record(wins=2, accuracy=float("nan")).grade.mean == 66.67


def test_shares_count_against_the_references_and_never_above_it(record):
    assert record(reference=record(wins=2, accuracy=0.25)).grade.mean == 35 + 30


def test_faults_of_the_audit_and_the_matches_add_up_and_three_time_outs_withdraw(record):
    slow, hanging = record(faults={"TIMEOUT": 2, "CRASH": 1}), record(faults={"TIMEOUT": 3})
    assert slow.counts == {"missed_wins": 4, "missed_blocks": 0, "illegal_moves": 0, "timeouts": 3, "crashes": 1}
    assert (slow.is_withdrawn, slow.cause) == (False, "")
    assert (hanging.is_withdrawn, hanging.cause) == (True, "withdrawn after 3 time-outs against ai2")


def test_one_that_is_withdrawn_loses_every_game_and_its_rank_is_sure(record):
    playing, hanging = record(), record("bo", faults={"TIMEOUT": 3})
    tournament = Tournament(playing.assignment, [playing, hanging])
    assert (tournament.result(playing, hanging), tournament.result(hanging, playing)) == ((40, 0, 0), (0, 0, 40))
    assert tournament.rank_ranges == {playing: (1, 1), hanging: (2, 2)}
    assert not Tournament(playing.assignment, [playing]).standings


def test_a_cause_is_named_only_if_several_fail_for_it(record):
    assignment, causes = record().assignment, {"ann": "no file", "bo": "no file", "cy": "an empty zip"}
    records = [Record(assignment, Student(name), remarks=(cause,)) for name, cause in causes.items()]
    ((sentence, group),) = shared_failures([*records, record("di")]).items()
    assert sentence.startswith("2 submissions fail for one cause (ann") and "no file" in sentence
    assert group == records[:2]


def test_nothing_usable_earns_zero_in_each_part_and_a_missing_submission_has_no_marks(record):
    assignment = record().assignment
    unusable, missing = (Record(assignment, Student("ann"), has_grade=has_grade) for has_grade in (True, False))
    assert (unusable.shares["score_ai2"], unusable.shares["accuracy"], unusable.grade) == ((0, 0, 0),) * 3
    assert (missing.shares, missing.grade) == ({}, None)


@pytest.mark.parametrize(
    ("wrong_by_depth", "sight"),
    [([0, 0, 0, 0], (4, 4, 4)), ([0, 0, 9, 9], (2, 2, 2)), ([0, 0, 4, 0], (2, 2, 2)), ([0, 0, 3, 4], (2, 1, 3))],
)
def test_how_far_it_sees_is_unsure_only_after_few_mistakes(wrong_by_depth, sight):
    counts = [SimpleNamespace(depth=depth, wrong=wrong) for depth, wrong in enumerate(wrong_by_depth, 1)]
    assert _sight(SimpleNamespace(sees_ahead=sight[0], by_depth=counts), 4) == sight
