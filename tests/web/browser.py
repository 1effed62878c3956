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
