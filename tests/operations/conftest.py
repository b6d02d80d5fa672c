import pytest
from click.testing import CliRunner

from sayso.cli import main


@pytest.fixture
def postgres_url(postgres):
    """A database with the schema and no rows."""
    return postgres.url(postgres.create_database(template=postgres.migrated))


@pytest.fixture
def sayso():
    """Run a command on SAYSO_HOME, or on the database given."""

    def run(*arguments, database_url=None):
        words = list(map(str, arguments))
        environment = {"SAYSO_DATABASE_URL": database_url}
        return CliRunner().invoke(main, words, env=environment, catch_exceptions=False)

    return run
