"""The folder for files that can be made again, such as compiled kernels."""

import os
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "MNK_CACHE_DIR"


def cache_folder() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("mnk")).absolute()
