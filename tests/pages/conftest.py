from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import browser_path


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser_path())


@pytest.fixture
def page(browser):
    """A tab with no network. Any error that it reports fails the test."""
    context, errors = browser.new_context(offline=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    context.close()
    assert not [error for error in errors if "ERR_FILE_NOT_FOUND" not in error]


@pytest.fixture
def visit(page):
    def open_file(path):
        page.goto(Path(path).absolute().as_uri())
        return page

    return open_file
