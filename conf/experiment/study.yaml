# @package _global_
# mnk-sweep
# The standard study: the three levels on three boards. Its values are the defaults.
