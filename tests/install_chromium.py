"""Get Chromium for the browser tests where that is possible, and say so where it is not."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.web.browser import find_chromium

LINK = Path(sys.executable).with_name("chromium")
"""Where Playwright's download is linked. `make test` puts this folder on the PATH."""


def from_debian():
    if shutil.which("apt-get") and os.geteuid() == 0:
        install = "apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium"
        quiet = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(install, shell=True, env=quiet, stdout=subprocess.DEVNULL, check=True)


def from_playwright():
    install = [sys.executable, "-m", "playwright", "install", "chromium", "--no-shell"]
    subprocess.run(install, capture_output=True, timeout=300, check=True)
    with sync_playwright() as playwright:
        LINK.unlink(missing_ok=True)
        LINK.symlink_to(playwright.chromium.executable_path)


def found():
    return find_chromium() or LINK.exists()


def main():
    if not found():
        print("Installing Chromium for the browser tests.", flush=True)
    for install in (from_debian, from_playwright):
        if not found():
            with suppress(subprocess.SubprocessError, OSError):
                install()
    if not found():
        print("Chromium could not be installed. Put it on the PATH to run the browser tests.")
        sys.exit(os.environ.get("CI") == "true")


if __name__ == "__main__":
    main()
