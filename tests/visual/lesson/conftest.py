"""Real Chromium, for the tests of the lesson's page."""

import shutil

import pytest

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    sync_playwright = pytest.importorskip("playwright.sync_api").sync_playwright
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        flags = [*OFFLINE.split(), "--no-first-run"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page. The test fails if it logs anything, or asks for another file."""
    page, complaints = browser.new_page(reduced_motion="reduce"), []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.stack))
    page.on("request", lambda r: r.is_navigation_request() or complaints.append(r.url))

    def visit(text):
        (path := tmp_path / "lesson.html").write_text(getattr(text, "html", text), "utf-8")
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert complaints == []
