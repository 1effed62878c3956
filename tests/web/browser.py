"""Chromium, as found on the PATH, driven by Playwright."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome"]
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium():
    return next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = [*OFFLINE, "--disable-gpu"]
        with playwright.chromium.launch(executable_path=find_chromium(), args=flags) as browser:
            yield browser


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def names(page, name):
    """The names in the rows of one card."""
    return region(page, name).locator(".row .name")


def tab_to(page, locator):
    """Press Tab until `locator` has the focus."""
    locator.wait_for()
    for _ in range(100):
        if locator.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {locator}")
