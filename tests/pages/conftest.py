import pytest
from browsers import chromium, watched
from either_browser import ChromiumTab, FirefoxTab, started_firefox
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright):
    return chromium(playwright)


@pytest.fixture
def context(browser):
    with watched(browser) as opened:
        yield opened


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    started = started_firefox(tmp_path_factory.mktemp("firefox"))
    yield started
    started.cleanup()


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tmp_path):
    if request.param == "firefox":
        return FirefoxTab(request.getfixturevalue("firefox"), tmp_path)
    return ChromiumTab(request.getfixturevalue("context"), tmp_path)
