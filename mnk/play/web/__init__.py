"""The analysis board: a page, and the server on loopback that thinks for it."""
