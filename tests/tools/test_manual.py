"""The manual hangs together: its links lead somewhere, and it leaves out no page or site key."""

import re
from collections import Counter

from guide import lines_missing
from harness import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [*REPOSITORY.glob("*.md"), *DOCS.rglob("*.md")]
FENCED = re.compile(r"^```.*?^```", re.M | re.S)
CODE = re.compile(r"`([^`\n]+)`")
KEY_TABLE = re.compile(r"struct key \w+\[\w*\] =\s*\{(.*?)\};", re.S)


def links_in(text):
    """The page and anchor of each relative link."""
    targets = re.findall(r"\]\(([^)\s]+)", CODE.sub("", FENCED.sub("", text)))
    return [target.partition("#")[::2] for target in targets if not re.match(r"\w+:", target)]


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    words = (re.sub(r"\]\(.*?\)|[^\w -]", "", heading) for heading in headings)
    counts = Counter(each.lower().replace(" ", "-") for each in words)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def broken_links(page):
    def leads_somewhere(name, anchor):
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    return [f"{page.name}: {name}#{anchor}" for name, anchor in links_in(page.read_text())
            if not leads_somewhere(name, anchor)]


def words_in_code(text):
    return set(re.findall(r"\w+", " ".join(CODE.findall(FENCED.sub("", text)))))


def test_every_link_and_anchor_resolves():
    assert [link for page in PAGES for link in broken_links(page)] == []


def test_a_broken_link_or_anchor_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# It's `one` [two](a.md)\n```\n# code\n[x](code.md)\n```\n`[x](span.md)`\n"
                    "[x](#its-one-two) [x](a.md#code) ![x](b.png) [x](https://example.org)\n")
    assert broken_links(page) == ["a.md: a.md#code", "a.md: b.png#"]


def test_every_page_is_in_the_index():
    index = DOCS / "README.md"
    listed = {(DOCS / name).resolve() for name, _ in links_in(index.read_text())}
    assert set(DOCS.rglob("*.md")) - listed == {index}


def test_the_files_that_contributors_are_sent_to_exist():
    spans = CODE.findall(FENCED.sub("", (REPOSITORY / "CONTRIBUTING.md").read_text()))
    paths = [span for span in spans if re.fullmatch(r"(src|tests|scripts)/\S+", span)]
    assert paths and [path for path in paths if not (REPOSITORY / path).exists()] == []


def test_the_site_files_page_has_every_key_that_is_read():
    """Each table's keys are together: in one section, or in one row of those on other pages."""
    text = (DOCS / "site-file.md").read_text()
    elsewhere = re.search(r"(?s)\n## Keys on other pages\n(.*?)\n## ", text)[1]
    places = [*text.replace(elsewhere, "").split("\n## "), *elsewhere.splitlines()]
    named = [words_in_code(place) for place in places]
    # Apps have files of their own.
    sources = [path for path in (REPOSITORY / "src/site").glob("*.c") if path.name[:3] != "app"]
    tables = [(path.name, set(re.findall(r'[{(]"(\w+)"', table)))
              for path in sources for table in KEY_TABLE.findall(path.read_text())]
    assert any("cluster" in keys for _, keys in tables) and all(keys for _, keys in tables)
    lacking = [(name, min((keys - words for words in named), key=len)) for name, keys in tables]
    assert [each for each in lacking if each[1]] == []

    for row in re.findall(r"(?m)^\|.*?\|(.*\]\(.*)", elsewhere):
        [(page, _)] = links_in(row)
        assert words_in_code(row) - words_in_code((DOCS / page).read_text()) == set(), page


def test_output_that_differs_from_a_guides_is_noticed():
    shown = "job 1 ran\njob ... of ada\njob 2\n"
    assert lines_missing(shown, " job  1 ran\njob 7 of ada\njob 21\n") == ["job 2"]
