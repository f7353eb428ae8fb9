"""Compiled playouts and their random numbers."""
