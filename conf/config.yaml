# The defaults of every key; docs/configuration.md explains them.
defaults:
  - mnk_schema
  - _self_
  - engine: local
  - experiment: study

boards: [3x3x3, 4x4x4, 4x3x3]
matchups: [ai1-vs-ai0, ai2-vs-ai0, ai2-vs-ai1]
players: [ai0, ai1, ai2]
agents: {}
anchor: null
first: random
opening_moves: 0
seed: 0

games: null
sprt:
  elo0: null
  elo1: null
  alpha: 0.05
  beta: 0.05
precision:
  relative: 0.05
  absolute: null
  floor: 1.0e-4
  confidence: 0.95
max_time: auto
move_timeout: 30

exact: auto
record: 0
batch_size: null

hydra:
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
