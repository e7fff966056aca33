"""Users' files: matrices and series."""
