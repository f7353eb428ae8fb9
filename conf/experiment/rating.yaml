# @package _global_
# mnk-sweep experiment=rating agents.mine=bot.py boards=connect4
# A rating on the scale of the levels, on which level1 is 0. Most of the games go to the two nearest levels.
# Without an agent of yours, or any under players, it rates heuristic.
rating: true
boards: connect4
games: 500
