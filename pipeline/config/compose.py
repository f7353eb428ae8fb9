"""Hydra composes one job: the defaults, then a stored run or an experiment, then the overrides."""

import contextlib
import importlib.util
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra._internal.hydra import Hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mnk.support import values
from mnk.support.errors import InputError
from pipeline.config.arguments import REMOVED, hydra_text, parse_value
from pipeline.config.experiments import CONF, find_experiment, read_experiment
from pipeline.config.keys import ENGINES, Plain, defaults, flat_keys, is_one_agent
from pipeline.config.lineup import ONE_WORD
from pipeline.config.references import Secrets, secrets_in

PRIMARY, GIVEN = "config", "_given"
RAY_JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # set by `ray job submit`
PLUG_INS = {"launcher": "joblib", "sweeper": "optuna"}  # with an example of each
ConfigStore.instance().store("mnk_keys", defaults())


@dataclass(frozen=True)
class Composed:
    keys: Plain
    hydra: DictConfig
    hydra_words: list[str]  # the overrides that make its part of the config
    run_folder: str
    sweep_folder: str
    job_folder: str
    secrets: Secrets  # that the agents' keys took from the environment


@contextlib.contextmanager
def own_hydra() -> Iterator[Hydra]:
    """The calling program may be a Hydra application itself, and gets its own back. Hydra's errors become ours."""
    outer, outer_config = GlobalHydra.instance().hydra, HydraConfig.instance().cfg
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(CONF), job_name="mnk", version_base="1.3"):
            instance = GlobalHydra.instance().hydra
            assert instance
            yield instance
    except (HydraException, OmegaConfBaseException) as error:
        cause = error.__cause__ or error
        key, text = getattr(cause, "full_key", None), (str(cause) or str(error)).splitlines()[0]
        if kind := next((kind for kind in PLUG_INS if f"Could not find 'hydra/{kind}/" in text), None):
            text = f"{text.rpartition(': ')[2]}; install its plug-in, as in pip install hydra-{PLUG_INS[kind]}-{kind}"
        raise InputError(f"{f'{key}: ' if key else ''}{text}") from None
    finally:
        GlobalHydra.instance().hydra, HydraConfig.instance().cfg = outer, outer_config


def _literal(value: Any) -> Any:
    """A stored value, safe from a second interpolation."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def _carried_over(stored: Plain, given: set[str]) -> Plain:
    """A stored run's keys, without those that would silently overrule the ones given now."""
    dropped = ["max_time"]  # it limits one command, not the run
    if any(key.startswith("sprt") for key in given):
        dropped += ["games"]
    if any(key.startswith("precision") for key in given):
        dropped += ["games", "sprt"]
    if given & {"engine", "engine.kind", "engine.address"}:
        dropped += ["engine"]
    flat = flat_keys(stored).items()
    return {key: _literal(value) for key, value in flat if not any(_is_under(key, other) for other in dropped)}


def _is_under(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.")


def _name(text: str) -> str:
    return "null" if text == REMOVED else text.strip("'\"")


def experiment_keys(overrides: Mapping[str, str], config_dir: Path | None, usual: str = "study") -> Plain:
    name = _name(overrides.get("experiment", usual))
    return {} if name == "null" else read_experiment(find_experiment(name, config_dir), config_dir)


def _in_one_word(key: str, value: object) -> str:
    return f"{key}.{ONE_WORD}" if is_one_agent(key) and isinstance(value, str) else key


def compose(
    overrides: Mapping[str, str], config_dir: Path | None, stored: Plain | None = None, number: int = 0
) -> Composed:
    """`number` is the job's in a multirun."""
    keys = experiment_keys(overrides, config_dir, "null" if stored else "study")
    keys = (_carried_over(stored, {*overrides, *keys}) if stored else {}) | keys
    removed = [key for key, text in overrides.items() if text == REMOVED]
    keys = {
        _in_one_word(key, value): value for key, value in keys.items() if not any(_is_under(key, r) for r in removed)
    }
    typed = {key: text for key, text in overrides.items() if key not in (*removed, "experiment")}
    is_on_cluster = RAY_JOB_VARIABLE in os.environ or typed.get("engine.address", keys.get("engine.address"))
    here = "local" if importlib.util.find_spec("ray") else "inline"
    engine = keys.pop("engine.kind", "cluster" if is_on_cluster and typed.get("engine.address") != "null" else here)
    engine = values.choice("engine", _name(typed.pop("engine", typed.pop("engine.kind", str(engine)))), ENGINES)

    for_hydra = {
        key: hydra_text(keys.pop(key)).replace(r"\${", "${")
        for key in list(keys)
        if key.startswith("hydra") and key != "hydra.sweeper.params"
    }
    keys.pop("hydra.sweeper.params", None)
    for_hydra |= {key: typed.pop(key) for key in list(typed) if key.startswith("hydra")}
    hydra_words = [f"{'++' if key.count('.') > 2 else ''}{key}={text}" for key, text in for_hydra.items()]
    # "++" sets a key whether or not it exists, so users may leave out Hydra's "+". Spelling is checked already.
    words = [f"++{_in_one_word(key, parse_value(text).value())}={text}" for key, text in typed.items()]
    with own_hydra() as instance:
        given = OmegaConf.create()
        for key, value in keys.items():
            OmegaConf.update(given, key, value)
        ConfigStore.instance().store(GIVEN, given, group="experiment", package="_global_")
        words = [f"engine={engine}", f"experiment={GIVEN}", *hydra_words, *words]
        config = instance.compose_config(PRIMARY, words, RunMode.RUN)
        HydraConfig.instance().set_config(config)
        OmegaConf.set_readonly(config.hydra, False)
        config.hydra.job.num, run, sweep = number, config.hydra.run, config.hydra.sweep
        config.hydra.job.override_dirname = ",".join(sorted(f"{key}={text}" for key, text in typed.items()))
        plain: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, list(defaults())), resolve=True)
        secrets = secrets_in(OmegaConf.to_container(OmegaConf.masked_copy(config, ["agents", "entrants"])))
        return Composed(plain, config.hydra, hydra_words, str(run.dir), str(sweep.dir), str(sweep.subdir), secrets)
