"""Running `drover doctor`."""

import json

from harness import wait_until


def examine(machine, *arguments, timeout="40s", **options):
    """Its rows, once the exit status has been held against them."""
    done = machine.run("drover", "doctor", "--json", f"--timeout={timeout}", *arguments,
                       check=False, **options)
    assert done.stdout, done.stderr
    rows = json.loads(done.stdout)
    assert done.returncode == any(row["result"] == "problem" for row in rows), done.stderr
    assert all(bool(row["fix"]) == (row["result"] in ("warning", "problem")) for row in rows)
    return rows


def await_findings(machine, *wanted, **options):
    """Each is (check, result, nodes, words of the finding). Gives the rows that had them all."""
    rows = []

    def has(check, result, nodes=None, words=""):
        return any((row["check"], row["result"], row["nodes"]) == (check, result, nodes)
                   and words in (row["finding"] or "") for row in rows)

    def has_all():
        rows[:] = examine(machine, **options)
        return all(has(*each) for each in wanted)

    wait_until(has_all, lambda: f"{wanted} among {[row for row in rows if row['finding']]}")
    return rows
