"""The content of the report: statements, counterexamples, studies and experiments."""
