# mnk-sweep experiment=docs/first_move.yaml
# How does the first mover's advantage depend on the board and on skill?
boards: [5x5x4, 6x6x4, 7x7x5, connect4]
matchups: mcts-vs-mcts
games: 1000
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      agents.mcts.simulations: 10,30,100,300
