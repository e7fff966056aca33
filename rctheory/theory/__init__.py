"""Synchronizations, ranks, hypotheses and sampled checks."""
