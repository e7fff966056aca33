"""Maps, flows and observations."""
