"""Reservoirs and the laws they are drawn from."""
