"""The statements of arXiv:2108.05024v1, and three consequences."""
