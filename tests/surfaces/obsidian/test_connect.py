"""`sayso connect obsidian`, and `disconnect`."""

import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sayso.cli import main
from sayso.home import home_path, write_local
from tests.support.programs import ROOT


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "My notes/.obsidian").mkdir(parents=True)
    return tmp_path / "My notes"


@pytest.fixture
def enabled(vault):
    return vault / ".obsidian/community-plugins.json"


def run(verb, vault, *options, typed="y\n"):
    return CliRunner().invoke(main, [verb, "obsidian", str(vault), *options], input=typed)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def data_of(vault, config=".obsidian"):
    return json.loads((vault / config / "plugins/sayso/data.json").read_text())


def test_connect_twice_then_disconnect_leaves_the_user_s_plugins(vault, enabled):
    write_local(home_path(), "http://127.0.0.1:4321", "the-local-token")
    enabled.write_text(json.dumps(["dataview", "calendar"], indent=2))
    before = files(vault)

    assert "http://127.0.0.1:4321/pair" in run("connect", vault).stdout
    assert json.loads(enabled.read_text()) == ["dataview", "calendar", "sayso"]
    assert data_of(vault) == {"url": "http://127.0.0.1:4321"}
    assert not any(b"the-local-token" in content for content in files(vault).values())
    assert json.loads(run("connect", vault, "--json").stdout)["changed"] == []

    assert run("disconnect", vault).exit_code == 0
    assert files(vault) == before
    assert not (vault / ".obsidian/plugins/sayso").exists()
    assert "not in this vault" in run("disconnect", vault).stdout


def test_it_shows_the_change_and_takes_no_for_an_answer(vault, enabled):
    result = run("connect", vault, typed="n\n")
    assert f"Create {enabled}" in result.stderr
    assert (result.exit_code, files(vault)) == (1, {})


def test_an_old_plugin_is_updated(vault):
    run("connect", vault)
    installed = files(vault)
    (vault / ".obsidian/plugins/sayso/main.js").write_text("old")
    run("connect", vault)
    assert files(vault) == installed


def test_another_address_and_settings_folder(vault):
    (vault / ".phone").mkdir()
    run("connect", vault, "--config-dir", ".phone", "--url", "HTTPS://Hub.Example.com/sayso/")
    assert data_of(vault, ".phone") == {"url": "https://hub.example.com/sayso"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_saved_on_windows(vault, enabled, encoding):
    enabled.write_bytes('[\r\n  "café"\r\n]\r\n'.encode(encoding))
    run("connect", vault)
    assert json.loads(enabled.read_text()) == ["café", "sayso"]


def test_a_list_that_vaults_share_stays_shared(vault, enabled, tmp_path):
    (shared := tmp_path / "shared.json").write_text("[]")
    enabled.symlink_to(shared)
    run("connect", vault)
    assert json.loads(shared.read_text()) == ["sayso"]


@pytest.mark.parametrize(("text", "cause"), [('["a",]', "line 1"), ("{}", "must hold a JSON list")])
def test_a_broken_list_is_named_and_nothing_changes(vault, enabled, text, cause):
    enabled.write_text(text)
    result = run("connect", vault)
    assert result.exit_code == 5
    assert str(enabled) in result.stderr
    assert cause in result.stderr
    assert files(vault) == {enabled: text.encode()}


def test_a_folder_that_is_no_vault_is_refused(tmp_path):
    assert "not an Obsidian vault" in run("connect", tmp_path).stderr
    assert not files(tmp_path)


def test_it_does_not_import_the_hub():
    program = "import sys, sayso.cli.obsidian; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "sayso.cli.obsidian" in loaded
    assert not {"sayso.surfaces", "sayso.hub", "pydantic"} & set(loaded)


def test_the_commands_in_the_docs(vault, monkeypatch):
    monkeypatch.setenv("HOME", str(vault.parent))
    vault = vault.rename(vault.with_name("Notes"))
    text = (ROOT / "docs/obsidian.md").read_text(encoding="utf-8")
    installed = []
    for command in re.findall(r"```sh\nsayso (.*)\n", text):
        assert CliRunner().invoke(main, command, input="y\n").exit_code == 0
        installed.append((vault / ".obsidian/plugins/sayso/main.js").exists())
    assert installed == [True, False]
