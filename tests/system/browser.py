"""A Chromium that runs the scenarios of web/tests. See harness.ts there."""

import json
import shutil
import subprocess

from harness import PATIENCE_S, REPOSITORY

WEB = REPOSITORY / "web"


def what_browser_lacks():
    if not (WEB / "node_modules/playwright-core").exists():
        return "the packages of web/, which scripts/test installs"
    return next((name for name in ("node", "chromium") if not shutil.which(name)), None)


class Browser:
    def __init__(self):
        self._runner = subprocess.Popen(
            ["node", WEB / "tests/run.js"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, file, scenario, url, /, **facts):
        """Run a scenario of web/tests/FILE.ts on the portal at `url`, and return its result."""
        order = {"file": file, "scenario": scenario, "url": url, "facts": facts}
        print(json.dumps(order, default=str), file=self._runner.stdin, flush=True)
        line = self._runner.stdout.readline()
        assert line, "the browser has ended"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer["result"]

    def close(self):
        try:
            self._runner.communicate(timeout=PATIENCE_S)
        finally:
            self._runner.terminate()
