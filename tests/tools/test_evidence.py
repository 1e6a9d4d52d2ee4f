"""Every test that the docs give as evidence for a promise exists."""

import re

import pytest

from harness import REPOSITORY

PAGES = ("docs/reliability.md", "docs/security.md")
# As in `system/test_join.py: a_loose_key_is_refused`, or a script of tests, named whole.
EVIDENCE = re.compile(r"`((?:system|unit|tools)/[\w/]+\.(?:py|c)): (\w+)`"
                      r"|`((?:tests|scripts|bench)/[\w/.-]+)`")


def faults_in(text):
    faults = []
    for file, name, whole in EVIDENCE.findall(text):
        path = REPOSITORY / whole if whole else REPOSITORY / "tests" / file
        if not path.exists():
            faults.append(f"there is no {whole or file}")
        elif name and not re.search(rf"(?m)^(def test_{name}\(|\w*TEST\({name}\))",
                                    path.read_text()):
            faults.append(f"{file} has no test {name}")
    for table in re.findall(r"(?m)^\| Promise \|.*\n.*\n((?:\|.*\n)+)", text):
        faults += [f"no test is named: {row}" for row in table.splitlines()
                   if not EVIDENCE.search(row.split("|")[-2])]
    return faults


@pytest.mark.parametrize("page", PAGES)
def test_each_promise_names_tests_that_exist(page):
    text = (REPOSITORY / page).read_text()
    assert "| Promise |" in text
    assert faults_in(text) == []


def test_each_kind_of_fault_is_noticed():
    assert faults_in(
        "| Promise | Test |\n|---|---|\n"
        "| a | `tools/test_evidence.py: each_kind_of_fault` |\n"
        "| b | `system/test_absent.py: a_test`, `scripts/absent` |\n"
        "| c | |\n"
        "| d | `tools/test_evidence.py: each_kind_of_fault_is_noticed` |\n"
    ) == ["tools/test_evidence.py has no test each_kind_of_fault",
          "there is no system/test_absent.py", "there is no scripts/absent",
          "no test is named: | c | |"]
