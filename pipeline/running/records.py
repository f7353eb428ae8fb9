"""How many games of each scenario are kept. By default, all that cannot be played again for certain."""

import shutil
from pathlib import Path

from mnk.arena.scenario import MAX_GAMES, Scenario
from mnk.support.errors import InputError
from pipeline.config.settings import Settings

DISK_SHARE = 0.1  # of what is free, for record=auto
BYTES_A_GAME = 8  # beside about one for each move


def free_bytes(folder: Path) -> int:
    existing = next(path for path in [folder.absolute(), *folder.absolute().parents] if path.exists())
    return shutil.disk_usage(existing).free


def check_room(settings: Settings, folder: Path) -> None:
    config = settings.config
    if not config.games or isinstance(config.record, str):
        return
    # Measured: a recorded game takes about a byte for each move, and lasts at least 2k - 1.
    needed = min(config.record, config.games) * sum(2 * min(s.board.k, s.board.size) for s in settings.scenarios())
    if needed > (free := free_bytes(folder)):
        sizes = f"at least {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB are free"
        raise InputError(f"record would take {sizes}; keep only the first games, as in record=1e5")


def wanted_records(settings: Settings, scenarios: list[Scenario], folder: Path) -> dict[str, int]:
    """By scenario, the number below which its games are to be kept."""
    if not isinstance(record := settings.config.record, str):
        return {scenario.id: record for scenario in scenarios}
    bytes_a_round = sum(BYTES_A_GAME + scenario.board.size for scenario in scenarios if not scenario.is_reproducible)
    room = min(int(DISK_SHARE * free_bytes(folder)) // max(bytes_a_round, 1), MAX_GAMES)
    return {scenario.id: 0 if scenario.is_reproducible else room for scenario in scenarios}
