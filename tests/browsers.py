"""Real browsers, and a person at a labelling page."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect


def installed(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"apt-get install {names[0]}")
    return path


def chromium(playwright):
    # The shell is Playwright's own choice. It opens a context without building a browser window.
    path = installed("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@contextmanager
def watched(browser, **options):
    """A context. The test fails if a tab logs an error, opens a dialog or fetches anything."""
    faults = []
    local = ("file:", "data:", "blob:")
    with browser.new_context(**options) as context:
        context.set_default_timeout(15_000)
        context.on("console", lambda entry: entry.type == "error" and faults.append(entry.text))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        context.on("request", lambda sent: sent.url.startswith(local) or faults.append(sent.url))
        yield context
    assert faults == []


class Labeller:
    """One tab of a labelling page. Its downloads are named as a browser names them."""

    def __init__(self, context, path, name=None):
        self.page, self.folder = context.new_page(), path.parent
        self.page.goto(path.as_uri())
        expect(self.page.locator("#notice")).to_contain_text("Who is labelling?")
        if name:
            self.enter(name)

    def enter(self, name):
        self.page.fill("#annotator", name)
        self.page.keyboard.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def answer(self, text):
        self.page.locator("#notice").get_by_role("button", name=text).click()

    def open(self, id):
        self.page.locator("#list a").nth(id).click()
        self.expect_at(id)

    def expect_at(self, id):
        expect(self.page.locator("#reader h2")).to_have_text(str(id))

    def save(self):
        with self.page.expect_download() as download:
            self.page.click("#save")
        first = self.folder / download.value.suggested_filename
        copies = (first.with_stem(f"{first.stem} ({n})") for n in range(1, 1000))
        path = next(path for path in (first, *copies) if not path.exists())
        download.value.save_as(path)
        return path
