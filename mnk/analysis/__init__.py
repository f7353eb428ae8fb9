"""Where does an agent give up game value? The audit, and the review of a game."""
