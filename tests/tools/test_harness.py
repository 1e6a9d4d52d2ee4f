"""The checks that end each system test do notice a stray process and a sanitizer's report."""

import subprocess

import pytest

from harness import Cluster, is_alive, wait_until


def test_a_stray_process_is_reported_and_ended(tmp_path):
    cluster = Cluster(tmp_path, tmp_path)
    cluster.run("setsid", "-f", "sh", "-c", "echo $$ >pid; cd /; exec sleep 600 >&- 2>&-")
    pid = int(cluster.wait_for_file("pid"))
    wait_until(lambda: cluster.processes().get(pid) == "sleep 600 ", "the stray to settle")
    assert f"process {pid} was left behind: sleep 600" in "\n".join(cluster.close(patience_s=0))
    wait_until(lambda: not is_alive(pid))


def test_a_leak_check_that_was_killed_is_no_report_but_hides_none(tmp_path):
    cluster = Cluster(tmp_path, tmp_path)
    cut_short = "==71==Unable to get registers from thread 70.\n"
    leak = f"{cut_short}==72==ERROR: LeakSanitizer: detected memory leaks\n"
    for pid, text in enumerate(["", cut_short, leak]):
        (tmp_path / f"sanitizers/report.{pid}").write_text(text)
    assert cluster.close() == [leak]


@pytest.mark.parametrize("code, words", [
    ("char *p = malloc(1); p[count] = 0;", "heap-buffer-overflow"),
    ("int most = 2147483647; most += count;", "ubsan_handle_add_overflow"),
    ("while (count++ < 9) *(char *)malloc(1) = 0;", "detected memory leaks"),
])
def test_a_sanitizer_report_is_found(tmp_path, code, words):
    cluster = Cluster(tmp_path, tmp_path)
    subprocess.run(
        ["gcc", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-xc", "-"],
        input=f"#include <stdlib.h>\nint main(int count, char **words) {{ {code} }}",
        cwd=cluster.work, text=True, check=True,
    )
    cluster.run("./a.out", check=False)
    assert words in "\n".join(cluster.close())
