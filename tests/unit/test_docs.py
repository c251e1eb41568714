import re
from pathlib import Path

from wikifact.settings import Settings
from wikifact_worker.judges.settings import JudgeSettings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_every_setting_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    names = [f"WIKIFACT_{n.upper()}" for n in (*Settings.model_fields, *JudgeSettings.model_fields)]
    assert [name for name in names if not re.search(rf"{name}\b", text)] == []


def test_every_link_leads_to_a_file_and_the_readme_links_every_page():
    links = {
        page: [page.parent / to for to in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
        for page in PAGES
    }
    assert [link for found in links.values() for link in found if not link.exists()] == []
    assert set(PAGES[1:]) <= set(links[PAGES[0]])
