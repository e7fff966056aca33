"""The name, version and sections of the format of ``results.json``."""

FORMAT, VERSION = "rctheory-results", 1
SECTIONS = ("claims", "studies", "counterexamples", "experiments")
