"""The hub's side of a surface that pairs, and fetches its own cards."""

from tests.support.hubs import Api
from tests.surfaces.phone import buttons, surface_of, until_delivery


def pair(hub):
    started = hub.agent.pairing_start(name="Work vault", role="answerer", surface="obsidian")
    hub.owner.pairing_approve(code=started["code"])
    return Api(hub, started["token"])


def test_a_card_is_sent_once_it_has_been_fetched(hub):
    assert "pairing" in hub.owner.refused("surface_link", surface="obsidian")["message"]
    vault, another = pair(hub), hub.caller("answerer")
    listed = hub.agent.request_send(title="Listed", terminal=True)
    unseen = hub.agent.request_send(title="Unseen")
    hub.agent.request_cancel(request_id=unseen["request_id"])
    assert listed["surfaces"] == ["dashboard", "obsidian"]
    another.card_list()
    assert surface_of(hub.owner, "obsidian")["links"][0]["receiving"]["status"] == "unknown"
    until_delivery(hub.owner, listed, "queued")
    cursor = vault.card_list()["cursor"]
    until_delivery(hub.owner, listed, "sent")
    until_delivery(hub.owner, unseen, "skipped")
    polled = hub.agent.notification_send(title="Polled")
    vault.events_poll(cursor=cursor)
    until_delivery(hub.owner, polled, "sent")

    [link] = surface_of(hub.owner, "obsidian")["links"]
    assert (link["label"], link["receiving"]["status"]) == ("Work vault", "ok")
    hub.advance(600)
    assert surface_of(hub.owner, "obsidian")["links"][0]["sending"]["status"] == "failing"
    vault.events_poll()
    assert surface_of(hub.owner, "obsidian")["links"][0]["sending"]["status"] == "ok"


def test_its_token_and_its_link_end_together(hub):
    pair(hub)
    [token] = [t for t in hub.owner.token_list()["tokens"] if t["surface"] == "obsidian"]
    hub.owner.token_revoke(token_id=token["token_id"])
    assert surface_of(hub.owner, "obsidian")["links"] == []
    assert hub.agent.notification_send(title="x")["surfaces"] == ["dashboard"]
    vault = pair(hub)
    hub.owner.surface_unlink(surface="obsidian")
    assert vault.refused("card_list")["code"] == 401


def test_an_answer_on_any_surface_closes_the_others(phone):
    hub, vault = phone.hub, pair(phone.hub)
    answers = {
        "api": lambda record, _: hub.owner.request_respond(**record, value=True),
        "obsidian": lambda record, _: vault.request_respond(**record, value=True),
        "telegram": lambda _, message: phone.presses(message, "Yes"),
    }
    for surface, answer in answers.items():
        record = hub.agent.request_send(title=f"On {surface}?", response_type="boolean")
        assert sorted(record["surfaces"]) == ["dashboard", "obsidian", "telegram"]
        cursor = vault.card_list()["cursor"]
        answer({"request_id": record["request_id"]}, phone.sees(f"On {surface}?"))
        state = f"Responded on {surface}: Yes"
        assert not buttons(phone.sees(f"On {surface}?", state))
        for screen in (vault, hub.owner):
            events = screen.events_poll(cursor=cursor)["events"]
            assert [e["card"]["state"] for e in events if e["type"] == "responded"] == [state]
