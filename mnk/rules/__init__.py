"""The rules in plain Python, which everything compiled is tested against."""
