"""Spends a rated agent's games on the two levels nearest to it, once a few games against each have shown which."""

from collections import defaultdict
from collections.abc import Mapping

from mnk.rules.games import DRAW, A
from pipeline.stats.scale import FIRST_GAMES, LEVELS
from pipeline.store.ledger import Ledger
from pipeline.store.manifest import RunManifest, ScenarioEntry


def allot_games(manifest: RunManifest, ledgers: Mapping[str, Ledger]) -> bool:
    """Returns whether any scenario's games changed. Only the first games decide, so a resumed run chooses the same."""
    ladders: defaultdict[tuple[str, str], list[ScenarioEntry]] = defaultdict(list)
    for entry in manifest.scenarios:
        if entry.agent_a not in LEVELS:
            ladders[entry.board, entry.agent_a].append(entry)
    before = [entry.games for entry in manifest.scenarios]
    rest = (manifest.keys.games or 0) - FIRST_GAMES * len(LEVELS)
    for entries in ladders.values():
        firsts = [point.evidence for entry in entries for point in ledgers[entry.scenario_id].checkpoints[:1]]
        if len(firsts) == len(LEVELS):
            levels_below = round(sum((counts[A] + counts[DRAW] / 2) / counts.sum() for counts in firsts))
            lower = min(max(levels_below, 1), len(LEVELS) - 1) - 1
            for entry in entries[lower : lower + 2]:
                entry.games = max(entry.games, FIRST_GAMES + rest // 4 * 2)
    return before != [entry.games for entry in manifest.scenarios]
