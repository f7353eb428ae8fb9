"""The folders in which Hydra looks for configs.

Its own reader ignores an experiment with a BOM or without its `@package` line, and does not find `.yml`.
"""

import re
from pathlib import Path

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra._internal.sources_registry import SourcesRegistry
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from mnk.support.errors import InputError
from mnk.support.text import read_text
from pipeline.config.keys import cleaned_keys, nested
from pipeline.config.yaml_files import MAX_BYTES, errors_of, read_yaml

_PACKAGE = Path(__file__).parent.parent
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"  # installed, or a checkout
PACKAGE_LINE = re.compile(r"^\s*#\s*@package\s+(\S+)", re.MULTILINE)


class ConfigFolder(FileConfigSource):
    @staticmethod
    def scheme() -> str:
        return "mnk"

    def _file(self, name: str) -> Path | None:
        """The file of a config, found in any letter case. An experiment may also lie in the folder itself."""
        stem = re.sub(r"\.ya?ml$", "", name)
        for place in (Path(self.path, stem), Path(self.path, stem.removeprefix("experiment/"))):
            for path in sorted(place.parent.iterdir()) if place.parent.is_dir() else ():
                if path.name.lower() in (f"{place.name}.yaml".lower(), f"{place.name}.yml".lower()) and path.is_file():
                    return path
        return None

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        path = self._file(config_path)
        assert path
        with errors_of(path):
            content, line = read_yaml(path, "boards: [3x3x3]"), PACKAGE_LINE.search(read_text(path, MAX_BYTES))
            is_at_top = config_path.startswith("experiment/") or "/" not in config_path
            usual_package = "_global_" if is_at_top else None
            package = line[1] if line else usual_package
            if package == "_global_":
                defaults = content.pop("defaults", None) or []
                keys = cleaned_keys(content)
                if key := next((key for key in ("resume", "experiment") if keys.pop(key, None) is not None), None):
                    raise InputError(f"{key} belongs on the command line; remove it here")
                content = nested(keys) | {"defaults": _with_self(defaults)}
        return ConfigResult(self.provider, self.full_path(), OmegaConf.create(content), {"package": package})


def _with_self(defaults: object) -> list[object]:
    """A file's own keys come last, unless it says otherwise."""
    entries = defaults if isinstance(defaults, list) else [defaults]
    return entries if "_self_" in entries else [*entries, "_self_"]


SourcesRegistry.instance().register(ConfigFolder)
