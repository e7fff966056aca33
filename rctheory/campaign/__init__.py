"""Many independent trials: seeds, workers, resuming and confidence intervals."""
