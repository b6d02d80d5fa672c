"""Pairing this machine with a remote hub."""

import json
import re
import stat

import pytest

from sayso import Client
from sayso.cli.pairing import pair
from sayso.home import PAIRED_FILE, home_path


@pytest.fixture
def remote(sqlite_hub, start_hub):
    return start_hub()


def code_shown(process):
    return next(filter(None, (re.search(r"\b\w{4}-\w{4}$", line) for line in process.stderr)))[0]


def test_a_person_types_the_code_and_the_machine_uses_that_hub(sqlite_hub, remote, spawn, sayso):
    pairing = spawn("connect", "hub", f"{remote.url}/", "--name", "laptop")
    code, path = code_shown(pairing), home_path() / PAIRED_FILE
    assert not path.exists()
    remote.owner.pairing_approve(code=code)
    assert pairing.communicate()[0] == f"Paired with {remote.url} as laptop.\n"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    identity = json.loads(sayso("call", "whoami").stdout)
    assert (identity["agent"], identity["role"]) == ("laptop", "agent")
    assert sayso("connect", "hub", sqlite_hub.url, input="n\n").exit_code == 1
    assert Client().url == remote.url
    assert "Forgot" in sayso("disconnect", "hub").stdout
    assert Client().url == sqlite_hub.url


def test_a_code_that_nobody_types_stores_nothing(remote, spawn):
    pairing = spawn("connect", "hub", remote.url)
    code_shown(pairing)
    remote.advance(601)
    assert ("expired" in pairing.communicate()[1], pairing.returncode) == (True, 5)
    assert not (home_path() / PAIRED_FILE).exists()


def test_a_persons_token_needs_no_code_and_is_not_what_is_kept(sqlite_hub, monkeypatch):
    monkeypatch.setenv("SAYSO_TOKEN", sqlite_hub.owner.token)
    identity = Client(*pair("codex@laptop")).call("whoami")
    assert (identity["agent"], identity["role"]) == ("codex@laptop", "agent")


def test_a_token_for_the_usual_hub_is_not_sent_to_a_new_one(sqlite_hub, remote, spawn, monkeypatch):
    monkeypatch.setenv("SAYSO_TOKEN", sqlite_hub.owner.token)  # which `remote` would accept too
    assert remote.owner.pairing_get(code=code_shown(spawn("connect", "hub", remote.url)))
