import re
from pathlib import Path

from wikifact_cli import reference

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_reference_pages_match_the_code():
    stored = {name: (ROOT / "docs" / name).read_text() for name in reference.pages()}
    assert stored == reference.pages(), "run: python -m wikifact_cli.reference docs"


def test_every_link_leads_to_a_file_and_the_readme_links_every_page():
    prose = {page: re.sub(r"(?s)````.*?````", "", page.read_text()) for page in PAGES}
    links = {
        page: [page.parent / to for to in re.findall(r"\]\((?!http)([^)#]+)", prose[page])]
        for page in PAGES
    }
    assert [link for found in links.values() for link in found if not link.exists()] == []
    assert set(PAGES[1:]) <= set(links[PAGES[0]])
