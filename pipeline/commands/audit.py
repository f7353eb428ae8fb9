"""mnk-audit. Status 0: nothing found. Status 1: a finding."""

import argparse
import contextlib
import itertools
import json
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mnk.agents import entrants
from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external.base import MOST_CONCURRENCY, ExternalAgent
from mnk.agents.faults import Fault, does_not_load
from mnk.agents.registry import BUILT_IN, parse_agent
from mnk.analysis.auditing import DEFAULT_TIME_LIMIT, SOLVER_WIDTH, TABLE_WIDTH, Audit, Auditor
from mnk.analysis.curve import accuracy_curve
from mnk.analysis.one_move import ask_and_judge
from mnk.analysis.tactics.sets import missing_depths
from mnk.arena.kept_answers import AUDIT_INDEX
from mnk.arena.kept_answers import FOLDER as ANSWERS
from mnk.players.base import Limits
from mnk.players.sandbox import walls
from mnk.rules.board import MAX_TABLE_CELLS, Board
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command, note
from mnk.support.errors import InputError, printable
from mnk.support.files import write_whole
from mnk.support.tables import Row
from mnk.support.text import percent
from pipeline.grading.comparison import comparison
from pipeline.grading.runner import Runner
from pipeline.grading.sheet import GradeSheet, row_of
from pipeline.grading.submissions import AGENT_NAME, Submission
from pipeline.grading.tasks import AuditTask
from pipeline.running.listener import Listener
from pipeline.store.folder import locked_output

MAX_NAME_WIDTH = 40
SHEET_SECONDS = 1.0  # between two writings of the sheet
WAITS = '"{}" mostly waits; --concurrency 16 would put that many questions to it at once'
CURVE = "accuracy.png"
ACCURACY = ("accuracy", "accuracy_low", "accuracy_high")


def _parser() -> Parser:
    parser = Parser(prog="mnk-audit", description="Find an agent's simplest mistakes, and how often it is right.")
    kinds = "bot.py:choose, a CS50 tictactoe.py, an engine or a built-in agent; several, or a pattern, for a class"
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=kinds)
    parser.add_argument("--out", type=Path, metavar="DIR", help="add to grades.csv, and feedback/NAME.md for each")
    parser.add_argument("--board", default="3x3x3", help="default: %(default)s")
    parser.add_argument("--depth", metavar="N", help="judge it as a search of so many moves, by tactics alone")
    parser.add_argument(
        "--position", metavar="MOVES", help="only ask for this move, with print and breakpoint() at hand"
    )
    parser.add_argument(
        "--margin", metavar="POINTS", help="only measure the accuracy, and stop once it is known so well"
    )
    parser.add_argument("--concurrency", default=0, metavar="N", help="questions at once, for an agent that waits")
    usual = f"{TABLE_WIDTH}, or {SOLVER_WIDTH} past {MAX_TABLE_CELLS} cells"
    parser.add_argument("--positions", metavar="N", help=f"the most for each number of moves; default: {usual}")
    parser.add_argument("--seed", default=0, metavar="N")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--memory-limit", metavar="SIZE", help="for an agent and its children, as in 500MB")
    sandbox = "keep agents from other files and from the network; default: if there are several, or a pattern"
    parser.add_argument("--sandbox", action=argparse.BooleanOptionalAction, help=sandbox)
    limit = "the work of a usual machine on one position; default: %(default)g"
    parser.add_argument("--time-limit", default=DEFAULT_TIME_LIMIT, metavar="SECONDS", help=limit)
    return parser


def _agent(word: str, concurrency: int) -> Agent:
    agent = parse_agent(word)
    return replace(agent, concurrency=concurrency) if concurrency and isinstance(agent, ExternalAgent) else agent


def _agent_or_fault(word: str, auditor: Auditor, concurrency: int) -> Agent | Fault:
    """The agent, or why it cannot be read, which must not stop the rest. A board that does not suit stops all."""
    try:
        agent = _agent(word, concurrency)
    except InputError as error:
        return does_not_load(str(error))
    agent.check(auditor.board)
    return agent


def _named(words: list[str], sheet: GradeSheet | None) -> dict[str, str]:
    """The words by name.

    An agent on the sheet keeps its name, and a newcomer is named after what sets it apart from all.
    """
    known = {entrants.in_full(word): name for name, word in (sheet.words if sheet else {}).items()}
    new = [word for word in words if entrants.in_full(word) not in known]
    beside = [word for word in known if word not in BUILT_IN]
    names = entrants.names_for([*map(entrants.in_full, new), *beside], used=map(entrants.name_key, known.values()))
    known |= {
        entrants.in_full(word): word if word in BUILT_IN else name for word, name in zip(new, names, strict=False)
    }
    return {known[entrants.in_full(word)]: entrants.in_full(word) for word in words}


def _print_row(name: str, row: Row, width: int) -> None:
    shares = (row["accuracy"], row.get("tactics", row["mistake_rate"]))
    accuracy, other = (percent(float(share), 0.01) if share else "unknown" for share in shares)
    verdict = "PASS" if row["passed"] == "True" else "FAIL"
    line = f"{name:<{width}}  {verdict}  {accuracy:>8}  {other:>12}  {row['first_fault']}"
    print(printable(line).rstrip(), flush=True)


def _is_confined(agents: Iterable[Agent], patterns: list[str], options: argparse.Namespace) -> bool:
    """Whether to use the sandbox.

    One file that the user named is theirs. Several, or those that a pattern picked, may be anybody's.
    """
    files = {agent.main_file for agent in agents if isinstance(agent, ExternalAgent)}
    sandbox = options.sandbox
    if sandbox is None:
        sandbox = len(files) > 1 or any(map(entrants.picks_code, patterns))
        if sandbox and options.concurrency:
            raise InputError(
                "the sandbox for several files has no network to wait for; if you trust them, add --no-sandbox"
            )
    if sandbox and files:
        walls.check_available("--no-sandbox")
    return sandbox


def _submissions(
    auditor: Auditor, words: dict[str, str], patterns: list[str], sheet: GradeSheet | None, options: argparse.Namespace
) -> dict[str, Submission | Fault]:
    folders = entrants.own_folders((sheet.words if sheet else {}) | words, patterns)
    agents = {name: _agent_or_fault(word, auditor, options.concurrency) for name, word in words.items()}
    faults = {name: fault for name, fault in agents.items() if isinstance(fault, Fault)}
    playable = {name: agent for name, agent in agents.items() if isinstance(agent, Agent)}
    if not playable:
        raise InputError(str(next(iter(faults.values()))))
    confined = playable if _is_confined(playable.values(), patterns, options) else ()
    playable = entrants.isolated(playable, folders, confined, [sheet.path.parent] if sheet else [])
    return {**faults, **{name: Submission.of(agent) for name, agent in playable.items()}}


def _answer_files(out: Path, board: Board, submissions: dict[str, Submission | Fault]) -> dict[str, Path]:
    """The file of each agent's answers, by its name.

    The folder's index says whose they are, for `pipeline.load_answers`.
    """
    folder, index = out.absolute() / ANSWERS, {}
    with contextlib.suppress(OSError, ValueError):
        index = json.loads((folder / AUDIT_INDEX).read_bytes())
    names = index.setdefault(str(board), {})
    files = {
        name: f"{submission.version}-{board}.jsonl"
        for name, submission in submissions.items()
        if isinstance(submission, Submission)
    }
    for name, file in files.items():
        if names.get(name, file) != file:
            versions = (f"{name} (version {number})" for number in itertools.count(1))
            names[next(version for version in versions if version not in names)] = names[name]
        names[name] = file
    write_whole(folder / AUDIT_INDEX, json.dumps(index, indent=1))
    return {name: folder / file for name, file in files.items()}


def _audits(
    auditor: Auditor, submissions: dict[str, Submission | Fault], answers: dict[str, Path], runner: Runner
) -> Iterator[tuple[str, str, Audit]]:
    """Each name with its version and its audit, as they come."""
    tasks, names = {}, defaultdict(list)
    for name, submission in submissions.items():
        if isinstance(submission, Fault):
            yield name, "", auditor.not_loading(name, submission)
        else:
            task = AuditTask(auditor, submission, answers.get(name))
            tasks[task.key] = task
            names[task.key].append(name)
    for key, audit in runner.results(([task] for task in tasks.values()), "agents audited"):
        for name in names[key]:
            feedback = audit.feedback.replace(AGENT_NAME, name, 1)
            yield name, tasks[key].submission.version, replace(audit, feedback=feedback)


def _audit_several(auditor: Auditor, words: list[str], patterns: list[str], options: argparse.Namespace) -> bool:
    """Returns whether all passed."""
    sheet = GradeSheet(options.out, note) if options.out else None
    named = _named(words, sheet)
    submissions = _submissions(auditor, named, patterns, sheet, options)
    answers = _answer_files(options.out, auditor.board, submissions) if options.out else {}
    width, audits, written_at, comparisons = min(max(map(len, named)), MAX_NAME_WIDTH), {}, 0.0, []
    print(f"{'':<{width}}        accuracy  {'tactics' if auditor.depth else 'mistake rate':>12}  simplest mistake")
    try:
        with Runner(options.out, Listener()) as runner:
            for name, version, audit in _audits(auditor, submissions, answers, runner):
                _print_row(name, row_of(name, auditor, audit), width)
                audits[name] = audit
                if sheet and (earlier := sheet.enter(name, named[name], version, auditor, audit)):
                    comparisons.append(comparison(auditor, ("its last version", name), earlier, audit.by_position))
                if sheet and time.monotonic() > written_at + SHEET_SECONDS:
                    sheet.write()
                    written_at = time.monotonic()
    finally:
        if sheet and written_at:
            sheet.write()
    if len(named) == 2:
        old, new = named
        comparisons.append(comparison(auditor, (old, new), audits[old].by_position, audits[new].by_position))
    for text in filter(None, comparisons):
        print(f"\n{printable(text)}")
    if waiting := [name for name, audit in audits.items() if audit.mostly_waits]:
        note(WAITS.format(waiting[0]))
    passed = sum(audit.passed for audit in audits.values())
    if sheet:
        print(f"\n{passed} of {len(named)} passed. Grades in {sheet.path}")
        _draw_curve(sheet, auditor)
    return passed == len(named)


def _draw_curve(sheet: GradeSheet, auditor: Auditor) -> None:
    """Draw the accuracy of the present versions, as far as they were measured on this audit's positions."""
    measured = [row for row in sheet.rows if row["agent"] in sheet.words.keys() - BUILT_IN and row.get("accuracy_set")]
    name = auditor.accuracy_set.name if measured else ""
    rows = [row for row in measured if row["accuracy_set"] == name and row["accuracy"]]
    if places := entrants.checkpoint_numbers([row["agent"] for row in rows], sheet.words.values()):
        shares = [[float(row[key]) for key in ACCURACY] for row in rows]
        sheet.outputs.write({CURVE: accuracy_curve(f"Accuracy on the set {name}", places, shares)})
        print(f"The checkpoints' curve is in {sheet.path.with_name(CURVE)}")


def _auditor(options: argparse.Namespace) -> Auditor:
    memory = None if options.memory_limit is None else values.memory("--memory-limit", options.memory_limit)
    limits = Limits(values.seconds("--move-timeout", options.move_timeout), memory)
    auditor = Auditor.checked(options.board, options.positions, options.seed, limits, options.time_limit, options.depth)
    if options.margin is None:
        return auditor
    if auditor.depth:
        raise InputError("--margin measures only the accuracy, and --depth the tactics; give one of them")
    return replace(auditor, margin=values.real("--margin", options.margin.rstrip("% "), 0.099, 50, "5") / 100)


def _audit_one(auditor: Auditor, word: str, patterns: list[str], options: argparse.Namespace) -> bool:
    """Print one agent's whole feedback, and return whether it passed."""
    agent = _agent(word, options.concurrency)
    found = auditor.audit(agent.isolated("", (), _is_confined([agent], patterns, options)), word)
    print(found.feedback)
    if found.mostly_waits:
        note(WAITS.format(word))
    return found.passed


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    auditor = _auditor(options)
    options.concurrency = values.whole("--concurrency", options.concurrency, 0, MOST_CONCURRENCY)
    words = list(dict.fromkeys(word for pattern in options.agents for word in entrants.expand(pattern)))
    patterns = [word for word in options.agents if word not in words]
    if options.position is not None:
        if len(words) > 1 or patterns or options.out or options.sandbox:
            raise InputError("--position runs one file with your own rights; name it, without --out or --sandbox")
        return DONE if ask_and_judge(parse_agent(words[0]), auditor, options.position) else FAILED
    if auditor.depth and (missing := missing_depths(auditor.board, auditor.depth, auditor.seed)):
        note(missing)
    if len(words) == 1 and not options.out:
        return DONE if _audit_one(auditor, words[0], patterns, options) else FAILED
    options.out = options.out and options.out.expanduser()
    with locked_output(options.out) if options.out else contextlib.nullcontext():
        return DONE if _audit_several(auditor, words, patterns, options) else FAILED
