"""The published experiments on chaotic attractors, and the conjugacy claim as learned from data."""

from rctheory.claims.experiments import filtering, learned_lorenz, multipliers, reconstruction, valid_time

EXPERIMENTS = tuple(
    module.STUDY for module in (reconstruction, filtering, valid_time, learned_lorenz, multipliers)
)
