"""What the players that have a process of their own share."""

from mnk.agents.external.base import ExternalAgent
from mnk.agents.faults import Fault, slow_to_load, too_slow
from mnk.players.base import Limits, Player
from mnk.players.clock import Clock
from mnk.players.file_use import FileUse
from mnk.players.process import AgentProcess
from mnk.rules.board import Board
from mnk.support.errors import RunError

# A process that keeps growing is replaced between games, once it has doubled since its first game and gained this.
LEAK_BYTES = 1 << 29


class ExternalPlayer(Player):
    """A fault may end its process, and `load` then starts another."""

    def __init__(self, agent: ExternalAgent, limits: Limits) -> None:
        self.agent, self.limits = agent, limits
        self.process: AgentProcess | None = None
        self.overruns = 0  # moves that took longer than it was told; the referee takes the count away
        self.file_uses: list[FileUse] = []  # likewise: one for each process that it has had
        self._board: Board | None = None
        self._earlier_peak = self._most_memory = 0
        self._is_aborted = self._was_asked = False

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.is_open

    @property
    def peak_memory(self) -> int:
        return max(self._earlier_peak, self.process.peak_memory if self.process else 0)

    def load(self, board: Board) -> None:
        if self.process and self.process.memory > self._most_memory:
            self._check_growth(self.process.memory)
        if not self.is_running:
            if self._is_aborted:
                raise RunError("the run is over")
            self._earlier_peak, self._most_memory, self._was_asked = self.peak_memory, 0, False
            self._board = self._last_turn = None
            self.process = AgentProcess(self.agent, self.limits)
        if board is not self._board and board != self._board:
            try:
                self._set_up(board, is_first=self._board is None)
            except Fault as fault:
                explained = self.explained(fault)
                self.close()
                raise explained from None
            self._board = board
            self.note_files()

    def _check_growth(self, memory: int) -> None:
        if self._most_memory:
            self.note_files()
            self.close()
        elif self._was_asked:
            self._most_memory = 2 * memory + LEAK_BYTES

    def explained(self, fault: Fault) -> Fault:
        """A fault that ended the process was explained then."""
        return self.process.explained(fault) if self.process and self.is_running else fault

    def _start_clock(self, is_move: bool) -> None:
        """Give the agent `_limit` seconds to move, or else to get ready."""
        assert self.process
        self._clock, self._is_move = Clock(self.process), is_move
        self._limit = self.limits.move_timeout if is_move else self.limits.load_timeout
        self._was_asked |= is_move

    def idle_seconds(self) -> float:
        """The time in which it used no core during its last answer."""
        return self._clock.idle_seconds()

    def _write(self, data: bytes) -> None:
        assert self.process
        self.process.send(data, self._clock.time_when(self._limit))

    def _time_out(self) -> Fault:
        assert self.process
        limits = self.limits
        return self.process.end_with(
            too_slow(limits.move_timeout) if self._is_move else slow_to_load(limits.load_timeout)
        )

    def _set_up(self, board: Board, is_first: bool) -> None:
        raise NotImplementedError

    def note_files(self) -> None:
        """Add to `file_uses` what the present process has used so far."""
        raise NotImplementedError

    def close(self) -> None:
        if self.process:
            self.process.close()

    def abort(self) -> None:
        """Close it from another thread than the one that plays, which then stops without blaming the agent."""
        self._is_aborted = True
        if self.process:
            self.process.is_aborted = True
        self.close()
