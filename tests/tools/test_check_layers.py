"""scripts/check-layers passes a small sound project, and fails each way of spoiling it."""

import subprocess
import sys

import pytest

from harness import REPOSITORY

SOUND = {
    "base/text.h": "int text_length(const char *text);",
    "base/text.c": "#include <string.h>\nint text_length(const char *t) { return strlen(t); }",
    "base/clock.c": "#include <time.h>\nlong clock_now(void) { return time(0); }",
    "sched/place.c": "int place(void) { return 1; }",
    "core/core.c": '#include "base/text.h"\nint core(char *t) { return text_length(t); }',
}


def check(top, changes=(), link=(), submitters=("-static",)):
    source, build = top / "src", top / "build"
    for folder in (build / "src", build / "bin"):
        folder.mkdir(parents=True)
    for name, text in (SOUND | dict(changes)).items():
        path = source / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        if path.suffix == ".c":
            library = build / f"src/libdrover_{path.parent.name}.a"
            subprocess.run(["gcc", "-I", source, "-c", path, "-o", f"{path}.o"], check=True)
            subprocess.run(["ar", "rc", library, f"{path}.o"], check=True)
    for program in ("drover", "drover-shepherd", "drover-step", "sbatch", "qsub"):
        options = link if program.startswith("drover") else submitters
        subprocess.run(
            ["gcc", "-xc", "-", "-o", build / "bin" / program, "-Wl,--no-as-needed", *options],
            input=b"int main(void) { return 0; }", check=True,
        )
    return subprocess.run(
        [sys.executable, REPOSITORY / "scripts/check-layers", "--source", source, "--build", build],
        capture_output=True, text=True,
    )


def calling(function):
    return f"int {function}();\nint impure(void) {{ return {function}(); }}"


def test_a_sound_project_passes(tmp_path):
    done = check(tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name, text, words", [
    ("base/up.h", '#include "core/core.h"', "base may not include core/core.h"),
    ("net/across.h", "#include <store/store.h>", "net may not include store/store.h"),
    ("cli/other.h", '#include "agent/agent.h"', "cli may not include agent/agent.h"),
    ("base/around.h", '#include "../core/core.h"', "by its path from src"),
    ("stray/file.h", "", "stray is in no row"),
    ("core/io.c", calling("open"), "core/io.c uses open"),
    ("core/io.c", calling("g_file_get_contents"), "uses g_file_get_contents"),
    ("sched/now.c", calling("g_get_real_time"), "sched/now.c uses g_get_real_time"),
    ("core/user.c", calling("getpwuid"), "uses getpwuid"),
    ("core/now.c", calling("clock_now"), "core/now.c -> base/clock.c uses time"),
])
def test_a_broken_rule_is_named(tmp_path, name, text, words):
    done = check(tmp_path, {name: text})
    assert done.returncode == 1
    assert words in done.stderr


@pytest.mark.parametrize("library", ["glib-2.0", "event_core"])
def test_a_heavy_library_is_named(tmp_path, library):
    done = check(tmp_path, link=[f"-l{library}"])
    assert done.returncode == 1
    assert f"drover links lib{library}" in done.stderr
    assert f"drover-shepherd links lib{library}" in done.stderr


def test_a_submitter_that_is_not_static_is_named(tmp_path):
    assert "sbatch links libc" in check(tmp_path, submitters=()).stderr
