# @package _global_
# mnk-sweep experiment=tournament
# Ratings of the built-in agents, from pairs of games with fair openings.
boards: [6x6x4, 9x9x5]
players: [ai0, ai2, heuristic, alphabeta, mcts]
matchups: all
anchor: ai2
opening_moves: 2
games: 400
agents:
  mcts:
    simulations: 2000
