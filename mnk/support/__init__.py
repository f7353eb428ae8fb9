"""What is no part of the game: errors, typed values, folders, child processes and commands."""
