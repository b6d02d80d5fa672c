from sayso.testing import sayso_person  # noqa: F401
