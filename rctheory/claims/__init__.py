"""One module for each statement: how to draw a case and how to judge it."""
