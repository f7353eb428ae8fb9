"""The agents: one file for each kind, and a registry."""
