"""Every link in the manual, and every page that the code names, leads somewhere."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = sorted([ROOT / "README.md", *ROOT.glob("CONTRIBUTING.md"), *ROOT.glob("docs/**/*.md")])
SOURCE_FOLDERS = (".ci", "benchmarks", "medgauge", "metrics", "models", "scripts", "tests", "utils")
SOURCE_SUFFIXES = ("", ".py", ".sh", ".toml", ".txt", ".yaml", ".html", ".js", ".css")
HTML_LINK = re.compile(r'\b(?:src|href)="([^"]*)"')
NAMED_PAGE = re.compile(r"(?<![\w/])docs/[\w/-]+\.\w+(?:#[\w-]+)?")


def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    for block in parsed(page):
        for token in [block, *(block.children or ())]:
            yield from filter(None, map(token.attrGet, ("href", "src")))
            if token.type.startswith("html_"):
                yield from HTML_LINK.findall(token.content)


def anchors(page):
    """As GitHub makes them, which numbers a heading that repeats."""
    tokens, seen = parsed(page), Counter()
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            words = "".join(part.content for part in tokens[place + 1].children)
            anchor = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def target(link, page):
    path = unquote(urlsplit(link).path)
    return (page.parent / path).resolve() if path else page


def broken(found, page):
    return [
        link
        for link in found
        if not (url := urlsplit(link)).scheme
        and not (
            (file := target(link, page)).exists()
            and (not url.fragment or unquote(url.fragment) in anchors(file))
        )
    ]


def test_a_broken_link_would_be_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `--limit` flag\n\n[a](#the---limit-flag) [b](page.md#gone) [c](https://example.org)\n\n"
        '| [d](gone.md) |\n|---|\n\n<img src="gone.png">\n\n```sh\n# gone\n[e](code.md)\n```\n'
    )
    assert broken(links(page), page) == ["page.md#gone", "gone.md", "gone.png"]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_links_and_anchors_resolve(page):
    assert broken(links(page), page) == []


def test_the_readme_leads_to_every_page():
    readme = ROOT / "README.md"
    reached = {readme.resolve(), *(target(link, readme) for link in links(readme))}
    assert [page for page in PAGES if page.resolve() not in reached] == []


def test_the_pages_that_source_files_name_exist():
    files = [*ROOT.iterdir(), *(f for name in SOURCE_FOLDERS for f in (ROOT / name).rglob("*"))]
    named = {
        str(file.relative_to(ROOT)): NAMED_PAGE.findall(file.read_text("utf-8", "replace"))
        for file in files
        if file.is_file() and file.suffix in SOURCE_SUFFIXES
    }
    assert any(named.values())
    lost = {file: broken(pages, ROOT / "README.md") for file, pages in named.items()}
    assert {file: pages for file, pages in lost.items() if pages} == {}
