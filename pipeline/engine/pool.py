"""The engine of a command: started when first needed, and kept from job to job."""

from pipeline.config.settings import EngineSettings
from pipeline.engine.base import Engine
from pipeline.engine.inline import InlineEngine
from pipeline.engine.ray_engine import RayEngine


class EnginePool:
    def __init__(self) -> None:
        self._running: tuple[EngineSettings, Engine] | None = None

    def get(self, settings: EngineSettings) -> Engine:
        if not self._running or self._running[0] != settings:
            self.close()
            self._running = settings, InlineEngine() if settings.kind == "inline" else RayEngine(settings)
        return self._running[1]

    def close(self) -> None:
        if self._running:
            self._running[1].close()
        self._running = None

    def __enter__(self) -> "EnginePool":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
