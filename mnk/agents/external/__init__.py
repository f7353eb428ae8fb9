"""Users' agents: their files, their processes, and what happens when they fail."""
