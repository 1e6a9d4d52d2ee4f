"""The schema only grows, which is why releases need no code for each other."""

import shutil

import pytest

import schema
from harness import REPOSITORY


def test_nothing_that_was_recorded_is_gone_renumbered_or_retyped():
    assert schema.broken_by(schema.lines_of()) == []


@pytest.mark.parametrize("file, old, new, broken", [
    ("model/call.proto", "bool hold = 6;", "bool hold = 6; bool fresh = 9999;", None),
    ("model/call.proto", "bool hold = 6;", "", "Submit 6 hold bool"),
    ("model/call.proto", "bool hold = 6;", "bool hold = 9999;", "Submit 6 hold bool"),
    ("model/call.proto", "bool hold = 6;", "uint32 hold = 6;", "Submit 6 hold bool"),
    ("model/call.proto", "bool hold = 6;", "repeated bool hold = 6;", "Submit 6 hold bool"),
    ("model/call.proto", "SUSPEND = 7;", "SUSPEND = 9999;", "JobAction 7 SUSPEND value"),
    ("base/err.h", "ERR_DENIED,", "ERR_FRESH, ERR_DENIED,", "err_code 4 ERR_DENIED value"),
])
def test_each_such_change_is_noticed_and_an_addition_is_not(tmp_path, file, old, new, broken):
    for folder in ("model", "base"):
        shutil.copytree(REPOSITORY / "src" / folder, tmp_path / folder)
    text = (tmp_path / file).read_text()
    assert old in text
    (tmp_path / file).write_text(text.replace(old, new))
    found = schema.broken_by(schema.lines_of(tmp_path))
    assert broken in found if broken else not found
