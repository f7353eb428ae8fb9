"""The ways to bring an agent: how each is described, which files it has, and how its code is called."""
