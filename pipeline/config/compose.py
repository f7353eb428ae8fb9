"""One job's config: the defaults, then a stored run, then the files that Hydra composes, then the overrides."""

import contextlib
import importlib.util
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from hydra import version
from hydra._internal.hydra import Hydra
from hydra._internal.utils import create_config_search_path
from hydra.core.config_store import ConfigStore
from hydra.core.default_element import GroupDefault
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from mnk.support.errors import InputError, suggest
from pipeline.config.arguments import REMOVED, Request, parse_value
from pipeline.config.keys import Plain, cleaned_keys, defaults, flat_keys, nested
from pipeline.config.references import Secrets, secrets_in
from pipeline.config.source import CONF, ConfigFolder

PRIMARY, KEYS = "mnk_job", "mnk_keys"
RAY_JOB_VARIABLE = "RAY_JOB_CONFIG_JSON_ENV_VAR"  # set by `ray job submit`
PLUG_INS = {"launcher": "joblib", "sweeper": "optuna"}  # with an example of each
ConfigStore.instance().store(KEYS, defaults())


@dataclass(frozen=True)
class Composed:
    keys: Plain
    hydra: DictConfig
    run_folder: str
    sweep_folder: str
    job_folder: str
    environment: dict[str, str]  # from hydra.job.env_set
    secrets: Secrets  # that these keys took from the environment


def _in_our_words(error: Exception) -> InputError:
    cause = error.__cause__ or error
    key, text = getattr(cause, "full_key", None), " ".join((str(cause) or str(error)).partition("\n\n")[0].split())
    if isinstance(error, MissingConfigException):
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        if kind := next((kind for kind in PLUG_INS if group == f"hydra/{kind}"), None):
            text = f"there is no {kind} {name}; install its plug-in, as in pip install hydra-{PLUG_INS[kind]}-{kind}"
        elif name:
            choices = f"{suggest(name, error.options)} (or add" if error.options else "(give its folder with"
            text = f'there is no {group or "config"} "{name}"; {choices} --config-dir DIR)'
    return InputError(f"{key}: {text.partition(' full_key')[0]}" if key else text)


def _literal(value: Any) -> Any:
    """A stored value, safe from a second interpolation."""
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.replace("${", r"\${") if isinstance(value, str) else value


def _is_under(key: str, other: str) -> bool:
    return f"{key}.".startswith(f"{other}.")


def _without(keys: Plain, dropped: list[str]) -> Plain:
    return {key: value for key, value in keys.items() if not any(_is_under(key, other) for other in dropped)}


def _carried_over(stored: Plain, given: Plain) -> Plain:
    """A stored run's keys, without those that would silently overrule the ones given now."""
    dropped = ["max_time"]  # it limits one command, not the run
    if any(key.startswith("sprt") for key in given):
        dropped += ["games"]
    if any(key.startswith("precision") for key in given):
        dropped += ["games", "sprt"]
    if given.keys() & {"engine.kind", "engine.address"}:
        dropped += ["engine"]
    return {key: _literal(value) for key, value in _without(flat_keys(stored), dropped).items()}


def _usual_engine(keys: Plain) -> str:
    if keys.get("engine.address", RAY_JOB_VARIABLE in os.environ):
        return "cluster"
    return "local" if importlib.util.find_spec("ray") else "inline"


class Composer:
    """Hydra takes a tenth of a second to compose, so it does so once for all jobs that choose the same files."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self._composed: dict[tuple[str, ...], tuple[Plain, DictConfig]] = {}

    @contextlib.contextmanager
    def hydra(self, with_keys: bool = False) -> Iterator[Hydra]:
        """The calling program may be a Hydra application itself, and gets its own back. Hydra's errors become ours."""
        outer = GlobalHydra.instance().hydra, HydraConfig.instance().cfg
        GlobalHydra.instance().clear()
        try:
            version.setbase("1.3")
            setup_globals()
            JobRuntime().set("name", "mnk")
            search_path = create_config_search_path(None)
            for folder in (CONF, *self.request.config_dirs):
                search_path.prepend("main", f"{ConfigFolder.scheme()}://{folder.absolute()}")
            instance = Hydra.create_main_hydra2("mnk", search_path)
            ConfigStore.instance().store(PRIMARY, {"defaults": self._defaults_list(instance, with_keys)})
            yield instance
        except RecursionError:
            raise InputError("a config's defaults lead back to itself; remove that entry") from None
        except (HydraException, OmegaConfBaseException) as error:
            raise _in_our_words(error) from None
        finally:
            GlobalHydra.instance().hydra, HydraConfig.instance().cfg = outer

    def _defaults_list(self, instance: Hydra, with_keys: bool) -> list[object]:
        """The user's own config lies between our two groups, unless it gives those a place itself."""
        name = self.request.config_name and re.sub(r"\.ya?ml$", "", self.request.config_name)
        found = name and instance.config_loader.repository.load_config(name)  # type: ignore[attr-defined]
        listed = [entry for entry in (found.defaults_list if found else ()) if isinstance(entry, GroupDefault)]
        placed = {entry.group for entry in listed if not entry.is_override()}
        engine, experiment = (None if group in placed else {group: None} for group in ("engine", "experiment"))
        return list(filter(None, ["_self_", with_keys and KEYS, "mnk", engine, name, experiment]))

    def hydra_words(self, overrides: Mapping[str, str]) -> list[str]:
        """The overrides that choose files, or set Hydra's own keys."""
        words = []
        for key, text in overrides.items():
            if key in self.request.groups:
                words.append(self.request.groups[key] if text == REMOVED else f"{self.request.groups[key]}={text}")
            elif key == "experiment" and text != REMOVED:
                words.append(f"experiment={text}")
            elif key.startswith("hydra") and text != REMOVED:
                words.append(f"{'++' if key.count('.') > 2 else ''}{key}={text}")
        return words

    def values(self, overrides: Mapping[str, str]) -> dict[str, str]:
        """The other overrides, which set one of our keys."""
        others = {"experiment", *self.request.groups, *(key for key in overrides if key.startswith("hydra"))}
        return {key: text for key, text in overrides.items() if key not in others and text != REMOVED}

    def _files(self, overrides: Mapping[str, str]) -> tuple[Plain, DictConfig]:
        """The keys that the files set, not yet resolved, and Hydra's part of the config."""
        if (words := tuple(self.hydra_words(overrides))) not in self._composed:
            with self.hydra() as instance:
                config = instance.config_loader.load_configuration(PRIMARY, list(words), RunMode.RUN, False)
            plain: Any = OmegaConf.to_container(
                OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
            )
            self._composed[words] = cleaned_keys(plain), config.hydra
        return self._composed[words]

    def hydras_part(self, overrides: Mapping[str, str]) -> DictConfig:
        return self._files(overrides)[1]

    def compose(self, overrides: Mapping[str, str], stored: Plain | None = None, number: int = 0) -> Composed:
        """`number` is the job's in a multirun."""
        keys, hydra = self._files(overrides)
        typed = {key: text for key, text in overrides.items() if not key.startswith("hydra")}
        for key, text in self.values(overrides).items():
            keys = keys | cleaned_keys({key: parse_value(text).value()})
        keys = (_carried_over(stored, keys) if stored else {}) | keys
        keys = _without(keys, [key for key, text in typed.items() if text == REMOVED])
        plain = nested(flat_keys(defaults()) | {"engine.kind": _usual_engine(keys)} | keys)
        naming = hydra.job.config.override_dirname
        named = sorted(f"{key}{naming.kv_sep}{text}" for key, text in typed.items() if key not in naming.exclude_keys)
        hydra.job.num, hydra.job.override_dirname = number, naming.item_sep.join(named)
        return self._resolved(plain, hydra)

    def _resolved(self, plain: Plain, hydra: DictConfig) -> Composed:
        """Our keys and Hydra's may refer to each other, so they are put under one root."""
        outer, root = HydraConfig.instance().cfg, hydra._get_root()
        try:
            with open_dict(root):
                for key, value in plain.items():
                    root[key] = value
            HydraConfig.instance().cfg = root  # type: ignore[assignment]
            keys = {
                key: OmegaConf.to_container(root[key], resolve=True) if OmegaConf.is_config(root[key]) else root[key]
                for key in plain
            }
            environment = {name: str(value) for name, value in hydra.job.env_set.items()}
            secrets = secrets_in([plain["agents"], plain["entrants"], plain["vars"], hydra.job.env_set])
            secrets |= {name: environment[name] for name in hydra.job.env_copy}
            folders = str(hydra.run.dir), str(hydra.sweep.dir), str(hydra.sweep.subdir)
            return Composed(keys, hydra, *folders, environment, secrets)
        except (HydraException, OmegaConfBaseException) as error:
            raise _in_our_words(error) from None
        finally:
            HydraConfig.instance().cfg = outer
