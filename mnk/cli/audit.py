"""mnk-audit. Status 0: nothing found. Status 1: a finding."""

import csv
import io
import re
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path

from mnk.agents import entrants
from mnk.agents.base import DEFAULT_MOVE_TIMEOUT, Agent
from mnk.agents.faults import Fault, does_not_load
from mnk.agents.registry import BUILT_IN, parse_agent
from mnk.analysis.auditing import DEFAULT_TIME_LIMIT, SOLVER_WIDTH, TABLE_WIDTH, Audit, Auditor, not_loading
from mnk.players import pool, sandbox
from mnk.players.base import Limits
from mnk.rules.board import MAX_TABLE_CELLS
from mnk.support import values
from mnk.support.command import DONE, FAILED, Parser, command
from mnk.support.errors import InputError, printable
from mnk.support.files import write_whole
from mnk.support.machine import usable_cores
from mnk.support.text import fenced, markdown_text, percent, spreadsheet_text

MAX_FILE_NAME = 100  # characters


def _parser() -> Parser:
    parser = Parser(prog="mnk-audit", description="Find the shortest game in which an agent gives up game value.")
    kinds = "bot.py:choose, a CS50 tictactoe.py, an engine or a built-in agent; several, or a pattern, for a class"
    parser.add_argument("agents", nargs="+", metavar="AGENT", help=kinds)
    parser.add_argument("--out", type=Path, metavar="DIR", help="write grades.csv, and feedback/NAME.md for each")
    parser.add_argument("--board", default="3x3x3", help="default: %(default)s")
    usual = f"{TABLE_WIDTH}, or {SOLVER_WIDTH} past {MAX_TABLE_CELLS} cells"
    parser.add_argument("--positions", metavar="N", help=f"the most for each number of moves; default: {usual}")
    parser.add_argument("--seed", default=0, metavar="N")
    parser.add_argument("--move-timeout", default=DEFAULT_MOVE_TIMEOUT, metavar="SECONDS", help="default: %(default)g")
    parser.add_argument("--memory-limit", metavar="SIZE", help="for an agent and its children, as in 500MB")
    parser.add_argument("--sandbox", action="store_true", help="keep agents from other files and from the network")
    limit = "to solve one position; default: %(default)g"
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


def _audit_class(auditor: Auditor, agents: dict[str, Agent | Fault]) -> dict[str, Audit]:
    def audit(name: str) -> tuple[str, Audit]:
        agent = agents[name]
        found = not_loading(name, agent) if isinstance(agent, Fault) else auditor.audit(agent, name, is_graded=True)
        return name, found

    audits, width = {}, min(max(map(len, agents)), 40)
    with ThreadPool(usable_cores()) as threads:  # the agents work in processes of their own
        for name, found in threads.imap(audit, agents):
            audits[name], rate = found, percent(found.mistake_rate) if found.mistake_rate >= 0 else "unknown"
            line = f"{name:<{width}}  {'PASS' if found.passed else 'FAIL'}  {rate:>7}  {found.first_fault}"
            print(printable(line).rstrip(), flush=True)
    pool.close()
    return audits


def _write_grades(folder: Path, audits: dict[str, Audit]) -> None:
    sheet, used = io.StringIO(), set[str]()
    rows = csv.writer(sheet, lineterminator="\n")
    rows.writerow(["agent", "passed", "mistake_rate", "first_fault"])
    for name, found in audits.items():
        rows.writerow([spreadsheet_text(name), found.passed, found.mistake_rate, spreadsheet_text(found.first_fault)])
        stem = re.sub(r'[<>:"/\\|?*]', "_", name)[:MAX_FILE_NAME]
        stem += f" ({len(used)})" if stem.casefold() in used else ""
        used.add(stem.casefold())
        write_whole(folder / "feedback" / f"{stem}.md", f"# {markdown_text(name)}\n\n{fenced(found.feedback)}\n")
    write_whole(folder / "grades.csv", sheet.getvalue())
    print(
        f"\n{sum(found.passed for found in audits.values())} of {len(audits)} passed. Grades in {folder / 'grades.csv'}"
    )


@command
def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    memory = None if options.memory_limit is None else values.memory("--memory-limit", options.memory_limit)
    limits = Limits(values.seconds("--move-timeout", options.move_timeout), memory, options.sandbox)
    if limits.sandbox:
        sandbox.check_available()
    auditor = Auditor.checked(options.board, options.positions, options.seed, limits, options.time_limit)
    words = list(dict.fromkeys(word for pattern in options.agents for word in entrants.expand(pattern)))
    if len(words) == 1 and not options.out:
        found = auditor.audit(parse_agent(words[0]), words[0])
        print(found.feedback)
        return DONE if found.passed else FAILED
    names = [word if word in BUILT_IN else name for word, name in zip(words, entrants.names_for(words), strict=True)]
    folders = entrants.own_folders(dict(zip(names, words, strict=True)), options.agents)
    hidden = (*folders.values(), *([str(options.out.expanduser().absolute())] if options.out else []))
    agents = {name: _agent_or_fault(word, auditor) for name, word in zip(names, words, strict=True)}
    for name, agent in agents.items():
        if isinstance(agent, Agent):
            agents[name] = agent.kept_apart(folders.get(name, ""), hidden)
    if all(isinstance(agent, Fault) for agent in agents.values()):
        raise InputError(str(agents[names[0]]))
    if folder := options.out and options.out.expanduser():
        try:
            (folder / "feedback").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f'cannot write to "{folder}" ({error.strerror}); choose another --out') from None
    audits = _audit_class(auditor, agents)
    if folder:
        _write_grades(folder, audits)
    return DONE if all(found.passed for found in audits.values()) else FAILED
