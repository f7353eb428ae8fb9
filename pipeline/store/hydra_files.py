"""The folder `.hydra` of a run, with the three files that Hydra's users expect there."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from pipeline.config.references import masked
from pipeline.config.settings import Settings


def as_yaml(plain: object) -> str:
    return yaml.dump(plain, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper), sort_keys=False, allow_unicode=True)


def write_hydra_files(folder: Path, settings: Settings, plain: dict[str, Any], overrides: Sequence[str]) -> None:
    if plain["output_subdir"] is None:
        return
    plain["job"] |= {"env_set": masked(settings.environment, settings.secrets)}
    plain["overrides"]["task"] = task = [word for word in overrides if not word.startswith("hydra")]
    (place := folder / plain["output_subdir"]).mkdir(parents=True, exist_ok=True)
    for name, content in {"config": settings.shared_config, "hydra": {"hydra": plain}, "overrides": task}.items():
        (place / f"{name}.yaml").write_text(as_yaml(content), encoding="utf-8")
