"""Exact, multiprecision and ball arithmetic."""
