"""Follows a guide in docs/, by running its own code blocks.

A block of `sh` is run, and every command in it must succeed. Each line of a `text` block straight
after it must be a line of what it printed, where blanks do not count and `...` stands for anything.
A comment on the line before a block, which readers do not see, changes that:

    <!-- untested -->         it cannot run here, and the text before it must say so
    <!-- at a terminal -->    its first line is run on a terminal, at which the rest are typed
"""

import contextlib
import re
import subprocess
from dataclasses import dataclass

from harness import PATIENCE_S, REPOSITORY
from terminal import Terminal

PART = re.compile(r"^#+ (?P<heading>[^\n]+)|^(?:<!-- (?P<mark>[^\n]+) -->\n)?"
                  r"```(?P<language>\w*)\n(?P<code>.*?)^```\n(?:```text\n(?P<shown>.*?)^```\n)?",
                  re.M | re.S)
END = "the typed lines have ended"


@dataclass
class Block:
    section: str
    mark: str
    code: str
    shown: str


def lines_missing(shown, printed):
    lines = [" ".join(line.split()) for line in printed.splitlines()]

    def is_printed(line):
        form = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
        return any(re.fullmatch(form, each) for each in lines)

    return [line for line in shown.splitlines() if not is_printed(line)]


def read_blocks(text):
    section, prose_from = None, 0
    for part in PART.finditer(text):
        if part["heading"]:
            section = part["heading"]
        elif part["mark"] == "untested":
            assert "untested" in text[prose_from:part.start()], f"'{section}' does not say untested"
        else:
            assert part["language"] == "sh" and part["mark"] in (None, "at a terminal"), part[0]
            yield Block(section, part["mark"], part["code"], part["shown"] or "")
        prose_from = part.end()


class Guide:
    """Runs commands on a Cluster, with the options of its `run`. `left` has the Blocks yet to run.

    `own` maps what the reader is told to replace to what the test puts in its place.
    """

    def __init__(self, page, cluster, own=None, **options):
        text = (REPOSITORY / page).read_text()
        for example, value in (own or {}).items():
            assert example in text, f"{page} no longer has {example}"
            text = text.replace(example, value)
        self.left, self._cluster, self._options = list(read_blocks(text)), cluster, options

    def follow(self, until=None):
        """Go on to the end, or stop before the section `until`. Returns all that was printed."""
        assert until is None or until in (block.section for block in self.left), until
        printed = ""
        while self.left and self.left[0].section != until:
            block = self.left.pop(0)
            output = self._type(block.code) if block.mark else self._run(block.code)
            print(f"--- {block.section}\n{output}")
            assert not lines_missing(block.shown, output), f"'{block.section}' printed:\n{output}"
            printed += output
        return printed

    def _run(self, code):
        done = self._cluster.run("bash", "-euo", "pipefail", "-c", code, check=False,
                                 stderr=subprocess.STDOUT, timeout=2 * PATIENCE_S, **self._options)
        assert done.returncode == 0, f"{code}exited {done.returncode}:\n{done.stdout}"
        return done.stdout

    def _type(self, code):
        first, _, typed = code.partition("\n")
        with contextlib.closing(Terminal()) as terminal:
            shell = terminal.start(self._cluster, "bash", "-ec", f"{first}; echo {END}",
                                   **self._options)
            terminal.expect("$ ")
            terminal.type(typed)
            printed = terminal.expect(END)
            assert shell.wait(PATIENCE_S) == 0
        return printed
