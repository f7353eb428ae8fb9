"""Hydra composes one job: the defaults, then a stored run or an experiment, then the overrides."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mnk.support import values
from mnk.support.errors import InputError
from pipeline.config.experiments import CONF, find_experiment, read_experiment
from pipeline.config.schema import Schema

ConfigStore.instance().store("mnk_schema", Schema)


def flat_keys(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in config.items():
        flat |= flat_keys(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {f"{prefix}{key}": value}
    return flat


def _literal(value: Any) -> Any:
    """A stored value, safe from a second interpolation."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def _carried_over(stored: Mapping[str, Any], given: set[str]) -> dict[str, Any]:
    """A stored run's keys, without those that would silently overrule the ones given now."""
    dropped = ["max_time"]  # it limits one command, not the run
    if any(key.startswith("sprt") for key in given):
        dropped += ["games"]
    if any(key.startswith("precision") for key in given):
        dropped += ["games", "sprt"]
    if given & {"engine", "engine.kind"}:
        dropped += ["engine"]
    return {key: _literal(value) for key, value in flat_keys(stored).items() if key.partition(".")[0] not in dropped}


def _resolve(folder: str, overrides: list[str], number: int) -> dict[str, Any]:
    outer = GlobalHydra.instance().hydra  # the calling program may be a Hydra application itself
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(folder, version_base="1.3"):
            config = hydra.compose("config", overrides, return_hydra_config=True)
        config.hydra.job.num = number
        run, sweep = config.hydra.run, config.hydra.sweep
        folders = {"run": str(run.dir), "sweep": str(sweep.dir), "job": str(sweep.subdir)}
        plain: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, list(vars(Schema()))), resolve=True)
        return plain | {"folders": folders}
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        key = getattr(cause, "full_key", None)
        raise InputError(f"{f'{key}: ' if key else ''}{(str(cause) or str(error)).splitlines()[0]}") from None
    finally:
        GlobalHydra.instance().hydra = outer


def compose(
    overrides: Mapping[str, str], config_dir: Path | None, stored: Mapping[str, Any] | None = None, number: int = 0
) -> dict[str, Any]:
    """The config as plain data, with Hydra's output paths under "folders"."""
    overrides = dict(overrides)
    name = overrides.pop("experiment", "null" if stored else "study").strip("'\"")
    keys = {} if name == "null" else read_experiment(find_experiment(name, config_dir), config_dir)
    if stored:
        keys = _carried_over(stored, {*overrides, *keys}) | keys
    chosen = keys.pop("engine.kind", "local")
    chosen = str(overrides.pop("engine", overrides.pop("engine.kind", chosen))).strip("'\"")
    engine = values.choice("engine", chosen, sorted(path.stem for path in (CONF / "engine").glob("*.yaml")))
    experiment = OmegaConf.create()
    with tempfile.TemporaryDirectory() as folder:
        try:
            for key, value in keys.items():
                OmegaConf.update(experiment, key, value)
        except OmegaConfBaseException as error:
            raise InputError(f"{key}: {str(error).splitlines()[0]}") from None
        shutil.copyfile(CONF / "config.yaml", Path(folder, "config.yaml"))
        for group, choice, text in (
            ("engine", engine, (CONF / "engine" / f"{engine}.yaml").read_text("utf-8")),
            ("experiment", "chosen", f"# @package _global_\n{OmegaConf.to_yaml(experiment)}"),
        ):
            Path(folder, group).mkdir()
            Path(folder, group, f"{choice}.yaml").write_text(text, "utf-8")
        # "++" sets a key whether or not it exists, so users may leave out Hydra's "+". Spelling is checked already.
        words = [f"{'' if key.startswith('hydra') else '++'}{key}={text}" for key, text in overrides.items()]
        return _resolve(folder, [f"engine={engine}", "experiment=chosen", *words], number)
