"""The checks that end each system test do notice a stray process and a sanitizer's report."""

import subprocess

import pytest

from harness import Cluster, is_alive, wait_until


def test_a_stray_process_is_reported_and_ended(tmp_path):
    cluster = Cluster(tmp_path, tmp_path)
    cluster.run("setsid", "-f", "sh", "-c", "echo $$ >pid; cd /; exec sleep 60 >&- 2>&-")
    pid = int(cluster.wait_for_file("pid"))
    assert f"process {pid} was left behind: sleep 60" in "\n".join(cluster.close())
    wait_until(lambda: not is_alive(pid), timeout=10)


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
