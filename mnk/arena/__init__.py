"""Where games are played: scenarios, openings, referees and counts."""
