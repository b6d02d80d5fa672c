"""Alembic migrations. `sayso.store.opening` runs them."""
