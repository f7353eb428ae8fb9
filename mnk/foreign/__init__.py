"""Running users' agents: their files, their process, and what happens when they fail."""
