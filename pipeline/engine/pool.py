"""The engine of a command: started when first needed, and kept from job to job."""

from collections.abc import Callable

from pipeline.config.keys import EngineKeys
from pipeline.engine.base import Engine
from pipeline.engine.inline import InlineEngine
from pipeline.engine.ray_engine import RayEngine


class EnginePool:
    def __init__(self, clean_up: Callable[[int | None], None]) -> None:
        self._clean_up = clean_up
        self._running: tuple[tuple[EngineKeys, bool], Engine] | None = None

    @property
    def running(self) -> Engine | None:
        return self._running[1] if self._running else None

    def get(self, keys: EngineKeys, wants_gpus: bool) -> Engine:
        if not self._running or self._running[0] != (keys, wants_gpus):
            self.close()
            engine = InlineEngine(self._clean_up) if keys.kind == "inline" else RayEngine(keys, wants_gpus)
            self._running = (keys, wants_gpus), engine
        return self._running[1]

    def close(self) -> None:
        if self._running:
            self._running[1].close()
        self._running = None
