"""The engine of a report, which knows no theorem: claims, seeds, workers, resuming and intervals."""
