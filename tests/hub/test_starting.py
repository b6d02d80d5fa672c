"""Starting a hub: its settings, its database, and the owner's way in."""

import os
import pty
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, text

from sayso.model.errors import Conflict, Invalid
from sayso.server.settings import load_settings
from sayso.store import opening
from sayso.store.tables import metadata
from tests.support.hubs import SAYSO, ProcessHub, ThreadHub


def connect(hub, database_url):
    url = database_url or f"sqlite:///{hub.home}/sayso.db"
    return create_engine(
        url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool
    ).begin()


def sign_in(hub, link):
    return hub.http.post(f"{hub.url}/signin", json={"code": link.rpartition("=")[2]})


def test_the_migrations_make_the_schema_that_the_code_uses(hub, database_url):
    with connect(hub, database_url) as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_sayso_is_refused(hub, database_url):
    hub.stop()
    with connect(hub, database_url) as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer Sayso"):
        hub.start()


def test_the_file_is_copied_before_a_migration_which_keeps_the_data(
    sqlite_hub, tmp_path, monkeypatch
):
    sqlite_hub.agent.notification_send(title="Kept")
    sqlite_hub.stop()
    scripts = shutil.copytree(Path(opening.__file__).with_name("migrations"), tmp_path / "next")
    (scripts / "versions/next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{opening.HEAD}'\n"
        "def upgrade(): op.execute('CREATE TABLE newer (id INTEGER)')\n"
    )
    copy = sqlite_hub.home / f"sayso.db.{opening.HEAD}.bak"
    monkeypatch.setattr(opening, "SCRIPTS", str(scripts))
    monkeypatch.setattr(opening, "HEAD", "next")
    assert sqlite_hub.start().owner.get_unread_count()["unread_count"] == 1
    with closing(sqlite3.connect(copy)) as before:
        assert before.execute("SELECT count(*) FROM records").fetchone() == (1,)
        assert before.execute("SELECT 1 FROM sqlite_master WHERE name = 'newer'").fetchall() == []


def test_a_second_hub_on_one_file_or_port_is_refused(sqlite_hub, tmp_path):
    with pytest.raises(Conflict, match="Another hub is running"):
        ThreadHub(sqlite_hub.home).start()
    with pytest.raises(Conflict, match="is in use"):
        ThreadHub(tmp_path / "other", port=sqlite_hub.settings.port).start()
    assert sqlite_hub.agent.whoami()["agent"] == "local"


def test_flags_beat_the_environment_which_beats_the_file(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    written = "\ufeffPort = 1\r\nrate-limit = 2\r\nSAYSO_HOST = '::1'\r\n"
    (tmp_path / "home/config.toml").write_text(written, newline="")
    monkeypatch.setenv("SAYSO_PORT", "3")
    monkeypatch.setenv("SAYSO_RATE_LIMIT", "4")
    settings = load_settings(port=5, host=None)
    assert (settings.port, settings.rate_limit, settings.host) == (5, 4, "::1")


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("rate_limt = 1", "Did you mean 'rate_limit'"),
        ("port = 'many'", "SAYSO_PORT"),
        ("public_url = 'hub.example'", "SAYSO_PUBLIC_URL"),
        ("port: 1", "line 1"),
        (f"owner_token = '{'x' * 40}'", "Set SAYSO_OWNER_TOKEN instead"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, written, cause):
    (tmp_path / "home").mkdir()
    (tmp_path / "home/config.toml").write_text(written)
    with pytest.raises(Invalid, match=cause):
        load_settings()


def test_a_short_owner_token_is_refused_and_not_repeated(monkeypatch):
    monkeypatch.setenv("SAYSO_OWNER_TOKEN", "hunter2")
    with pytest.raises(Invalid, match="32") as refusal:
        load_settings()
    assert "hunter2" not in str(refusal.value)


def test_the_first_link_is_printed_until_used_and_recover_is_the_way_back(database_url, start_hub):
    hub = start_hub(ProcessHub, database_url=database_url)
    assert sign_in(hub, re.search(r"\S+/signin\S+", hub.greeting)[0]).status_code < 400
    assert hub.http.get(f"{hub.url}/openapi.json").status_code == 200
    environment = hub.environment(**hub.variables)

    def recover():
        screen, terminal = pty.openpty()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        subprocess.run([SAYSO, "recover"], env=environment, **ends)
        os.close(terminal)
        with os.fdopen(screen, "rb", buffering=0) as printed:
            return printed.read(4096).decode()

    assert "Stop" in recover()
    hub.stop()
    piped = subprocess.run([SAYSO, "recover"], env=environment, capture_output=True, text=True)
    assert (piped.returncode, piped.stdout) == (2, "")
    link = re.search(r"\S+/signin\S+", recover())[0]
    assert "/signin" not in hub.start().greeting
    assert hub.http.get(f"{hub.url}/openapi.json").status_code == 401
    assert "recover" in hub.owner.notification_list_pending()["notifications"][0]["title"]
    assert sign_in(hub, link).status_code < 400
