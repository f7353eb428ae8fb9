"""The folders of a run or multirun, locked against other commands."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from mnk.support.errors import InputError, RunError
from pipeline.running.job import JobInFolder
from pipeline.running.plan import Job, Plan
from pipeline.store import manifest
from pipeline.store.folder import locked, make_folder, refuse_used, remove_unused, resume_command


class RunFolders:
    """The folder is made when the first jobs are entered. A new run that fails without a game leaves none behind."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.folder = plan, plan.folder
        self._locks = contextlib.ExitStack()
        self._made: list[Path] = []
        self._entries: list[manifest.JobEntry] = []
        self._is_held = False

    def hold(self) -> Path:
        if not self._is_held:
            missing = [path for path in self.folder.parents if not path.exists()]
            if not self._plan.is_resumed:
                is_new = self._plan.has_default_folder or not self.folder.exists()
                self.folder = make_folder(self.folder, self._plan.has_default_folder)
                self._made += [*missing, self.folder] if is_new else []
            self._locks.enter_context(locked(self.folder))
            if not self._plan.is_resumed:
                refuse_used(self.folder)
            self._is_held = True
        return self.folder

    @contextlib.contextmanager
    def working_on(self, folder: Path) -> Iterator[None]:
        with contextlib.nullcontext() if folder == self.folder else locked(folder):
            yield

    def enter(self, jobs: Sequence[Job]) -> list[JobInFolder]:
        """Write every job's manifest, so that a multirun can be resumed at any point."""
        folder = self.hold()
        for path in (folder / job.subfolder for job in jobs if job.subfolder and (folder / job.subfolder).is_dir()):
            with self.working_on(path):
                if not self._plan.is_resumed:
                    refuse_used(path)
        entered = [JobInFolder(job, folder / job.subfolder) for job in jobs]
        for job in (job for job in entered if not (self._plan.is_multirun and job.is_untouched)):
            if not job.folder.is_dir():
                self._made.append(make_folder(job.folder, is_default=False))
            with self.working_on(job.folder):
                job.write_manifest()
        if self._plan.is_multirun:
            self._entries += [manifest.JobEntry(job.subfolder, job.overrides, job.is_confirmation) for job in jobs]
            manifest.write(folder, manifest.MultirunManifest(jobs=self._entries))
        return entered

    def __enter__(self) -> "RunFolders":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._locks.close()
        if not self._is_held or not isinstance(error, RunError | InputError | OSError):
            return
        has_games = any(self.folder.glob("batches/*")) or any(self.folder.glob("*/batches/*"))
        if not (has_games or self._plan.is_resumed or isinstance(error, OSError)):
            remove_unused(self.folder, self._made)
        elif not isinstance(error, InputError) or not self._plan.is_resumed:
            raise RunError(f"{error}. What was stored is kept; to go on: {resume_command(self.folder)}") from None
