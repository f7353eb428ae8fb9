# @package _global_
# mnk-sweep experiment=rules
# How does the rule change the first mover's advantage? Each agent plays itself, and A always starts.
boards: [6x7x4, 6x7x4-gravity, 6x7x4-exactly, 15x15x5, 15x15x5-exactly, 15x15x5-renju]
matchups: [ai2-vs-ai2, heuristic-vs-heuristic]
first: a
games: 4000
