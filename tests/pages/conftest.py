import pytest
from browsers import chromium, watched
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
