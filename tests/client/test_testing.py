"""`sayso.testing`."""

import pytest

from sayso import Client, NoAnswer
from sayso.testing import ScriptedPerson


def test_the_person_follows_the_script(sayso_person):
    client = Client()
    sayso_person.answers(True).ignores()
    client.notify("Takes no step")
    assert client.confirm("First?")
    with pytest.raises(NoAnswer) as silence:
        client.confirm("Second?", timeout_seconds=0)
    sayso_person.takes(3 * 3600)
    with pytest.raises(NoAnswer, match="expired"):
        client.wait(silence.value.request_id)
    assert [record["title"] for record in sayso_person.asked] == ["First?", "Second?"]


@pytest.mark.parametrize(("script", "fault"), [([], "no step for it"), (["banana"], "Ship")])
def test_a_request_that_the_script_cannot_meet_fails_the_test(sqlite_hub, script, fault):
    person = ScriptedPerson(sqlite_hub, sqlite_hub.owner.token)
    for value in script:
        person.answers(value)
    with pytest.raises(AssertionError, match=fault), person, pytest.raises(NoAnswer):
        Client().confirm("Ship?")


def test_a_missing_gate_fails_the_test(sqlite_hub):
    person = ScriptedPerson(sqlite_hub, sqlite_hub.owner.token)
    with pytest.raises(AssertionError, match="never asked"), person:
        person.approves()
