"""The manual's links lead somewhere, and the messages that it quotes are the product's."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    found = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


class Manual(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_a_heading(self) -> None:
        broken = [
            f"{page.name}: {file.name}#{anchor}"
            for page in PAGES
            for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))
        ]
        self.assertEqual(broken, [])

    def test_the_readme_leads_to_every_page(self) -> None:
        readme = ROOT / "README.md"
        self.assertEqual(set(PAGES) - {file for file, _ in links(readme)}, {readme})

    def test_troubleshooting_quotes_real_messages(self) -> None:
        files = [*ROOT.glob("src/**/*.?pp"), *ROOT.glob("ggml/host/*.cpp")]
        code = re.sub(r'"\s+"', "", "".join(file.read_text() for file in files))
        page = (ROOT / "docs/troubleshooting.md").read_text()
        quotes = re.findall(r"^\| `([^`]+)` \|", page, re.MULTILINE)
        self.assertTrue(quotes)
        parts = [part.strip() for quote in quotes for part in quote.split("…")]
        self.assertEqual([part for part in parts if part not in code], [])


if __name__ == "__main__":
    unittest.main()
