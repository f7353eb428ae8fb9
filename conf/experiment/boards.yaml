# @package _global_
# mnk-sweep experiment=boards
# How much does blocking help as the board grows? Draws a heat map.
boards: [3x3x3, 4x4x3, 4x4x4, 5x5x3, 5x5x4, 5x5x5, 7x7x3, 7x7x4, 7x7x5, 9x9x3, 9x9x4, 9x9x5, 15x15x3, 15x15x4, 15x15x5]
matchups: [ai2-vs-ai0, ai2-vs-ai1]
