"""Sampled hunts for defects of an embedding, and diagnosis from data."""
