"""Hydra's own launchers and sweepers.

A sweeper gets a launcher of ours, which plans the jobs that it asks for. A launcher gets jobs that are planned and
have their folders, and has only to call `play` for each. So a run is stored in one way, whatever starts it.
"""

import contextlib
import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from mnk.support.errors import InputError, RunError
from pipeline.config.arguments import quoted, with_overrides
from pipeline.config.compose import PRIMARY
from pipeline.config.sweeps import check_job_count, is_sweep
from pipeline.running.plan import Job, Plan, new_job

SWEEPERS_RESULTS = "optimization_results.yaml"
HIGHER_IS_BETTER = {
    "hydra.sweeper.direction": "maximize",
    "hydra.sweeper.optim.maximize": "true",
    "hydra.sweeper.ax_config.experiment.minimize": "false",
}


@contextlib.contextmanager
def _hydra_for(plan: Plan, folder: Path, more: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """The arguments with which Hydra sets a plug-in up. What goes wrong inside the plug-in becomes our error."""
    places = [f"hydra.sweep.dir={quoted(str(folder.absolute()))}", "hydra.sweep.subdir=.", "hydra.job.chdir=false"]
    words = plan.composer.hydra_words({key: text for key, text in plan.request.overrides.items() if not is_sweep(text)})
    with plan.composer.hydra(with_keys=True) as instance:
        config = instance.compose_config(PRIMARY, [*more, *words, *places], RunMode.MULTIRUN)
        if "params" in config.hydra.sweeper:  # they are among the plan's overrides already
            config.hydra.sweeper.params = None
        try:
            yield {"config": config, "hydra_context": HydraContext(instance.config_loader, Callbacks(config))}
        except (InputError, RunError):
            raise
        except Exception as error:
            raise RunError(f"Hydra's plug-in failed: {' '.join(str(error).split())[:400] or repr(error)}") from None


def _play_numbered(
    play: Callable[..., None], jobs: list[tuple[object, ...]], working_folder: Path, _: DictConfig
) -> None:
    os.chdir(working_folder)
    play(*jobs[HydraConfig.get().job.num])


def launch(plan: Plan, folder: Path, play: Callable[..., None], jobs: list[tuple[object, ...]]) -> None:
    """Have the launcher call `play` with each of `jobs` as its arguments, wherever it runs them."""
    with _hydra_for(plan, folder) as arguments:
        task = functools.partial(_play_numbered, play, jobs, Path.cwd())
        launcher = Plugins.instance().instantiate_launcher(task_function=task, **arguments)
        for returned in launcher.launch([[] for _ in jobs], initial_job_idx=0):
            if returned.status != JobStatus.COMPLETED:
                raise RunError(f"a job failed: {str(returned._return_value).partition('. What was stored')[0]}")


class _Planner:
    """Stands in for the sweeper's launcher."""

    def __init__(self, plan: Plan, run: Callable[[list[Job]], list[float]]) -> None:
        self._plan, self._run = plan, run
        self._trials: list[tuple[float, Job, dict[str, str]]] = []  # each with its score and its overrides

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        composer, request = self._plan.composer, self._plan.request
        chosen = [with_overrides(replace(request, overrides={}), words).overrides for words in job_overrides]
        check_job_count(initial_job_idx + len(chosen))
        numbered = enumerate(chosen, initial_job_idx)
        jobs = [
            new_job(composer, request.overrides | overrides, list(overrides), number, True)[0]
            for number, overrides in numbered
        ]
        scores = self._run(jobs)
        self._trials += zip(scores, jobs, chosen, strict=True)
        return [
            JobReturn(overrides=words, status=JobStatus.COMPLETED, _return_value=score)
            for words, score in zip(job_overrides, scores, strict=True)
        ]

    def confirm(self, is_highest_best: bool) -> float:
        """Play the best trial again with a new seed, since it was chosen for its luck too. Returns its new score."""
        _, _, chosen = (max if is_highest_best else min)(self._trials, key=lambda trial: trial[0])
        request, seeds = self._plan.request, {job.settings.config.seed for _, job, _ in self._trials}
        reseeded = chosen | {"seed": str(next(seed for seed in itertools.count(1) if seed not in seeds))}
        job, _ = new_job(self._plan.composer, request.overrides | reseeded, list(reseeded), len(self._trials), True)
        return self._run([replace(job, is_confirmation=True)])[0]


def search(plan: Plan, folder: Path, run: Callable[[list[Job]], list[float]]) -> None:
    """Let the sweeper choose jobs for `run`, which returns A's score in each."""
    if not plan.searched:
        raise InputError("the sweeper has nothing to choose; give a sweep, as in agents.mcts.simulations=range(10,999)")
    check_job_count(OmegaConf.select(plan.first.hydra, "sweeper.n_trials", default=1))
    known = [
        key for key in HIGHER_IS_BETTER if OmegaConf.select(plan.first.hydra, key.removeprefix("hydra.")) is not None
    ]
    planner = _Planner(plan, run)
    with _hydra_for(plan, folder, [f"{key}={HIGHER_IS_BETTER[key]}" for key in known]) as arguments:
        sweeper = Plugins.instance().instantiate_sweeper(task_function=lambda config: None, **arguments)
        getattr(sweeper, "sweeper", sweeper).launcher = planner  # most plug-ins wrap the real one
        sweeper.sweep([f"++{key}={text}" for key, text in plan.searched.items()])
    direction = OmegaConf.select(arguments["config"], "hydra.sweeper.direction")
    score = planner.confirm(is_highest_best="minimize" not in str(direction))
    if (path := folder / SWEEPERS_RESULTS).is_file() and "best_value" in (results := OmegaConf.load(path)):
        OmegaConf.save(OmegaConf.merge(results, {"best_value": score}), path)
