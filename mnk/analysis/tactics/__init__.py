"""Positions in which no right search of a stated depth can go wrong, and what an agent's mistakes in them show."""
