"""Its bytes are part of the golden scenario ids."""


def choose(state, rng, skip=0):
    return state.legal_moves[(skip + rng.integers(99)) % len(state.legal_moves)]
