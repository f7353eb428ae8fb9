"""From stored counts to the summary, ratings, standings and curves."""
