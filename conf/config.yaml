# The keys and their defaults are declared in pipeline/config/keys.py; docs/configuration.md explains them.
defaults:
  - mnk_keys
  - _self_
  - engine: local
  - experiment: study
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

hydra:
  output_subdir: null
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
