"""mnk-audit. Status 0: nothing found. Status 1: a finding."""

import argparse
import contextlib
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

from mnk.agents import entrants
from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault, does_not_load
from mnk.agents.registry import BUILT_IN, parse_agent
from mnk.analysis.auditing import DEFAULT_TIME_LIMIT, SOLVER_WIDTH, TABLE_WIDTH, Audit, Auditor, not_loading
from mnk.analysis.curve import accuracy_curve
from mnk.analysis.fixed_sets import accuracy_set
from mnk.analysis.sheet import GradeSheet, fingerprint, row_of
from mnk.players.base import Limits
from mnk.players.sandbox import walls
from mnk.rules.board import MAX_TABLE_CELLS
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command, note
from mnk.support.errors import InputError, printable
from mnk.support.tables import Row
from mnk.support.text import percent
from mnk.support.workers import as_finished

MAX_NAME_WIDTH = 40
CURVE = "accuracy.png"
ACCURACY = ("accuracy", "accuracy_low", "accuracy_high")


def _parser() -> Parser:
    parser = Parser(prog="mnk-audit", description="Find an agent's simplest mistakes, and how often it is right.")
    kinds = "bot.py:choose, a CS50 tictactoe.py, an engine or a built-in agent; several, or a pattern, for a class"
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=kinds)
    parser.add_argument("--out", type=Path, metavar="DIR", help="add to grades.csv, and feedback/NAME.md for each")
    parser.add_argument("--board", default="3x3x3", help="default: %(default)s")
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


def _agent_or_fault(word: str, auditor: Auditor) -> Agent | Fault:
    """One submission that cannot be read must not stop the rest. A board that does not suit stops all."""
    try:
        agent = parse_agent(word)
    except InputError as error:
        return does_not_load(str(error))
    agent.check(auditor.board)
    return agent


def _named(words: list[str], sheet: GradeSheet | None) -> dict[str, str]:
    """One that is on the sheet keeps its name, and a newcomer is named after what sets it apart from all."""
    known = {entrants.in_full(word): name for name, word in (sheet.words if sheet else {}).items()}
    new = [word for word in words if entrants.in_full(word) not in known]
    beside = [word for word in known if word not in BUILT_IN]
    names = entrants.names_for([*map(entrants.in_full, new), *beside], used=map(entrants.name_key, known.values()))
    known |= {
        entrants.in_full(word): word if word in BUILT_IN else name for word, name in zip(new, names, strict=False)
    }
    return {known[entrants.in_full(word)]: entrants.in_full(word) for word in words}


def _audit(auditor: Auditor, name: str, agent: Agent | Fault) -> Audit:
    return not_loading(name, agent) if isinstance(agent, Fault) else auditor.audit(agent, name, is_graded=True)


def _print_row(name: str, row: Row, width: int) -> None:
    accuracy, rate = (percent(float(row[key]), 0.01) if row[key] else "unknown" for key in ("accuracy", "mistake_rate"))
    verdict = "PASS" if row["passed"].lower() == "true" else "FAIL"
    print(
        printable(f"{name:<{width}}  {verdict}  {accuracy:>8}  {rate:>12}  {row['first_fault']}").rstrip(), flush=True
    )


def _is_confined(agents: Iterable[Agent], patterns: list[str], sandbox: bool | None) -> bool:
    """One file that the user named is theirs. Several, or those that a pattern picked, may be anybody's."""
    files = {agent.main_file for agent in agents if isinstance(agent, ExternalAgent)}
    if sandbox is None:
        sandbox = len(files) > 1 or any(map(entrants.picks_code, patterns))
    if sandbox and files:
        walls.check_available("--no-sandbox")
    return sandbox


def _audit_class(
    auditor: Auditor, words: dict[str, str], patterns: list[str], sheet: GradeSheet | None, sandbox: bool | None
) -> dict[str, Row]:
    folders = entrants.own_folders((sheet.words if sheet else {}) | words, patterns)
    agents = {name: _agent_or_fault(word, auditor) for name, word in words.items()}
    if all(isinstance(agent, Fault) for agent in agents.values()):
        raise InputError(str(next(iter(agents.values()))))
    playable = {name: agent for name, agent in agents.items() if isinstance(agent, Agent)}
    confined = playable if _is_confined(playable.values(), patterns, sandbox) else ()
    digests, rows = {}, {}
    for name, agent in entrants.kept_apart(playable, folders, confined, [sheet.path.parent] if sheet else []).items():
        agents[name], digests[name] = agent, fingerprint(agent, auditor)
        if sheet and (row := sheet.kept_row(name, auditor.board, digests[name])):
            rows[name] = row
    width = min(max(map(len, words)), MAX_NAME_WIDTH)
    print(f"{'':<{width}}        accuracy  mistake rate  simplest mistake")
    for name, row in rows.items():
        _print_row(name, row, width)
    names = [name for name in words if name not in rows]
    works = [functools.partial(_audit, auditor, name, agents[name]) for name in names]
    with contextlib.closing(as_finished(works)) as audits:
        for number, found in audits:
            name = names[number]
            rows[name] = row_of(name, auditor.board, found)
            if sheet:
                sheet.enter(name, words[name], auditor.board, digests.get(name, ""), found)
            _print_row(name, rows[name], width)
    return rows


def _draw_curve(sheet: GradeSheet, auditor: Auditor) -> None:
    """Of the present versions, as far as they were measured on this audit's positions."""
    measured = [row for row in sheet.rows if row["agent"] in sheet.words.keys() - BUILT_IN and row.get("accuracy_set")]
    name = accuracy_set(auditor.board, auditor.width).name if measured else ""
    rows = [row for row in measured if row["accuracy_set"] == name and row["accuracy"]]
    if places := entrants.checkpoint_numbers([row["agent"] for row in rows], sheet.words.values()):
        shares = [[float(row[key]) for key in ACCURACY] for row in rows]
        sheet.outputs.write({CURVE: accuracy_curve(f"Accuracy on the set {name}", places, shares)})
        print(f"The checkpoints' curve is in {sheet.path.with_name(CURVE)}")


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    memory = None if options.memory_limit is None else values.memory("--memory-limit", options.memory_limit)
    limits = Limits(values.seconds("--move-timeout", options.move_timeout), memory)
    auditor = Auditor.checked(options.board, options.positions, options.seed, limits, options.time_limit)
    words = list(dict.fromkeys(word for pattern in options.agents for word in entrants.expand(pattern)))
    patterns = [word for word in options.agents if word not in words]
    if len(words) == 1 and not options.out:
        agent = parse_agent(words[0])
        found = auditor.audit(agent.kept_apart("", (), _is_confined([agent], patterns, options.sandbox)), words[0])
        print(found.feedback)
        return DONE if found.passed else FAILED
    sheet = GradeSheet(options.out.expanduser(), note) if options.out else None
    rows = _audit_class(auditor, _named(words, sheet), patterns, sheet, options.sandbox)
    passed = sum(row["passed"].lower() == "true" for row in rows.values())
    if sheet:
        sheet.write()
        print(f"\n{passed} of {len(rows)} passed. Grades in {sheet.path}")
        _draw_curve(sheet, auditor)
    return DONE if passed == len(rows) else FAILED
