"""Search: the solver, perfect play on small boards, alpha-beta and MCTS."""
