"""The manual's Python examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import hinrec

ROOT = Path(__file__).parent.parent
PAGES = {
    page: page.read_text(encoding="utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", sorted(page for page in PAGES if EXAMPLE.search(PAGES[page])), ids=lambda p: p.name
)
def test_examples_run(page, neo4j_env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hinrec.write_sample("sample")
    names = {"__name__": __name__}
    for example in EXAMPLE.findall(PAGES[page]):
        exec(compile(example, page.name, "exec"), names)
    assert "hinrec" in names


def test_links_lead_to_files():
    targets = [
        page.parent / target
        for page, text in PAGES.items()
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", text)
    ]
    assert targets
    assert [target for target in targets if not target.exists()] == []
