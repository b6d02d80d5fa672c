import pytest
from playwright.sync_api import sync_playwright

from tests.dashboard.support import launch
from tests.surfaces.obsidian.driver import Obsidian


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright, launch(playwright) as browser:
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(10_000)
        yield context.new_page()


@pytest.fixture
def open_obsidian(page):
    opened = []

    def open_on(hub):
        opened.append(Obsidian(page, hub))
        return opened[-1]

    yield open_on
    assert not [error for obsidian in opened for error in obsidian.errors]
