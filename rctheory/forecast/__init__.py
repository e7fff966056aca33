"""Readouts and closed-loop forecasting."""
