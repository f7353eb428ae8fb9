"""Proofs of game values. Nothing here guesses."""
