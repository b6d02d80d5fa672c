import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import program
from tests.surfaces.obsidian.driver import Obsidian


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome", how="install Chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as it,
    ):
        yield it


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
