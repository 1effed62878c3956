"""Retakes the explorer's picture on the generated sample: python -m tests.web.screenshot"""

from pathlib import Path
from tempfile import TemporaryDirectory

import hinrec
from tests.web.browser import chromium
from tests.web.running import running

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder, "movies.model")
        with hinrec.connect(hinrec.write_sample(Path(folder, "sample"))) as graph:
            hinrec.fit_hybrid(graph, "User-Movie").save(path)
        with running(path) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1400, "height": 900})
            page.goto(f"{url}/#source=u7")
            page.wait_for_selector(".node", timeout=120_000)
            page.wait_for_selector(".explanation .similar a")
            page.screenshot(path=Path(__file__).parents[2] / "docs" / "explorer.png")
