"""The manual is true: its reference is fresh, its links lead somewhere, its examples run."""

import json
import re
import subprocess

import pytest

from tests.docs import reference
from tests.support.hubs import in_background
from tests.support.programs import ROOT, program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_reference_is_not_stale():
    assert reference.PAGE.read_text(encoding="utf-8") == reference.text(), "run scripts/reference"


def test_every_link_leads_somewhere_and_the_readme_names_every_page():
    for page in PAGES:
        text = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                slugs = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
                assert anchor in slugs, f"{page.name} links to {path}#{anchor}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize(("page", "status"), [("http.md", "responded"), ("consent.md", "granted")])
def test_the_curl_examples_run(sqlite_hub, page, status):
    hub = sqlite_hub
    program("curl", how="install curl")
    [script] = re.findall(
        r"(?s)```sh\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8")
    )
    environment = hub.environment(SAYSO_URL=hub.url, SAYSO_TOKEN=hub.agent.token, no_proxy="*")
    run = in_background(subprocess.check_output, script, shell=True, env=environment, text=True)
    hub.owner.request_respond(request_id=hub.owner.next_card()["notification_id"], value="yes")
    last = json.loads(run.result().replace("}{", "}\n{").splitlines()[-1])
    assert last["status"] == status
