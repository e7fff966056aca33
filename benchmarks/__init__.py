"""Timings beside the best alternative. Run ``python -m benchmarks`` from the top of the checkout."""
