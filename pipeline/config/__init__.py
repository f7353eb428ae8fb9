"""From typed arguments and files, through Hydra, to frozen and validated settings."""
