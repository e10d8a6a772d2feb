"""Loading pages in headless Chromium. Import the fixtures that you use into a test module."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

INSPECTION = """() => ({
  broken: [...document.images].filter(image => !image.naturalWidth || !image.alt).length,
  outside: [...document.querySelectorAll('[src], [href]')]
    .map(element => element.getAttribute('src') ?? element.getAttribute('href'))
    .filter(link => !link.startsWith('data:') && !document.getElementById(link.slice(1))),
  scripts: document.scripts.length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
})"""


@contextmanager
def launched():
    """Chromium. Until it is closed, its event loop is in the way of any other in this thread."""
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def visits(chromium):
    troubles = []
    with chromium.new_context(offline=True) as context:

        def visit(path, width=1100):
            page, address = context.new_page(), path.resolve().as_uri()
            own = (address, "data:", "blob:")
            page.set_viewport_size({"width": width, "height": 900})
            page.on("pageerror", troubles.append)
            page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
            page.on("request", lambda sent: sent.url.startswith(own) or troubles.append(sent.url))
            page.goto(address)
            return page

        yield visit
    assert not troubles


@pytest.fixture
def visit():
    """Opens a file, offline. The test fails if a script does, or if the page fetches anything."""
    with launched() as chromium, visits(chromium) as opened:
        yield opened


@pytest.fixture
def browser():
    """Loads a report at a phone's width, checks that it is whole, and gives its unfolded text."""

    def load(path):
        with launched() as chromium, visits(chromium) as visit:
            page = visit(path, 400)
            page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
            whole = {"broken": 0, "outside": [], "scripts": 0, "overflow": 0}
            assert page.evaluate(INSPECTION) == whole
            return page.inner_text("body")

    return load
