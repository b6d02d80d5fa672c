"""Use cases, and the catalogue that offers them as capabilities."""
