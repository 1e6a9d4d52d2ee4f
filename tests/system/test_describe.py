"""`drover describe`, of a file and of the running cluster."""

import json
import re

import pytest

from harness import REPOSITORY

SITE = """
cluster: herd
about:
  title: The Herd
  description: >
    A community cluster,
    with condos.
  documentation: https://docs.example.org/herd
switches:
  - {name: core, network: EDR 100 Gb/s}
  - {name: a, parent: core}
  - {name: b, parent: core}
  - {name: old, network: QDR 40 Gb/s}
x-base: &base {sockets: 2, cores_per_socket: 16, memory: 128G, cpu_model: Xeon 6130}
nodes:
  - {names: "bison,tatanka", role: login, alias: herd.example.org, address: 10.9.8.7}
  - {names: web, role: login, serves: portal}
  - {names: both, role: login}
  - {<<: *base, names: "n[1-4]", switch: a}
  - {<<: *base, names: "n[5-8]", switch: b}
  - {<<: *base, names: n9, switch: b}
  - {names: "x[1-2]", cpus: 12, memory: 48G, switch: old, retires: 2020-01-01}
  - {names: "g[1-2]", cpus: 64, threads_per_core: 2, memory: 1.5T, gpus: {v100: 4}, switch: a,
     features: [fastio], gpu_model: V100 32 GB}
  - {names: dtn, cpus: 8, memory: 16G}
partitions:
  - {name: main, nodes: "n[1-8],x[1-2]", default: true, default_time: 3h, max_time: 21d}
  - {name: spare, nodes: "g[1-2]", guest: true, limits: {per_job: {gpus: 1, time: 7d}}}
condos:
  - {name: physics, nodes: "g[1-2]", users: [private_owner], min_run: 1h, grace: 2m}
submitters: {groups: [campus], users: [private_guest, root]}
administrators: {users: [private_admin]}
accounts:
  - {name: root, limits: {per_user: {queued_jobs: 4000}}}
  - {name: unawarded, opportunistic: true, limits: {per_account: {cpus: 400}}}
  - {name: private_lab, parent: unawarded, users: [private_member], limits: {total: {cpus: 8}}}
portal: {nodes: both}
hooks: {reboot: /private_hook}
software: {stacks: [{name: local}, {name: national}]}
filesystems:
  - name: home
    path: /herd/home/$USER
    type: nfs
    quota: {user: 100G}
    backup: {repository: /private_repository, password_file: /private_password, schedule: weekly}
  - name: san
    path: /herd/san
    type: gpfs
    size: 3PB
    variable: SAN
    nodes: "g[1-2],bison,tatanka"
    transfer_nodes: dtn
    globus: {endpoint: 1234-abcd, name: herd-dtn}
    purge: {after: 60d, notice: 7d, quarantine: 2d}
"""


@pytest.fixture
def idle(make_cluster):
    """Only its commands and its folder."""
    return make_cluster(start=False)


def describe(cluster, text, *options):
    path = cluster.work / "described.yaml"
    path.write_text(text)
    return cluster.out("drover", "describe", path, *options)


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def test_nodes_are_counted_and_grouped(idle):
    about = json.loads(describe(idle, SITE, "--json"))
    assert pick([about["in_all"], about["in_service"]], "nodes", "cores", "cpus", "gpus") == [
        (13, 376, 440, 8), (10, 320, 384, 8)]
    assert pick(about["hardware"], "nodes", "network", "gpu_model", "owner", "in_service") == [
        ("n[1-8]", "EDR 100 Gb/s", "", "", True),
        ("n9", "EDR 100 Gb/s", "", "", False),
        ("x[1-2]", "QDR 40 Gb/s", "", "", False),
        ("g[1-2]", "EDR 100 Gb/s", "4 × V100 32 GB", "physics", True),
    ]
    assert pick(about["access"], "nodes", "serves", "alias") == [
        ("bison,tatanka", ["ssh"], "herd.example.org"),
        ("web", ["portal"], ""),
        ("both", ["ssh", "portal"], ""),
        ("dtn", ["transfer"], ""),
    ]
    assert pick(about["reach"], "label", "nodes", "filesystems") == [
        ("Login nodes", "bison,tatanka", ["home", "san"]),
        ("Login nodes", "web,both", ["home"]),
        ("Transfer nodes", "dtn", ["home", "san"]),
        ("Other compute nodes", "n[1-8]", ["home"]),
        ("Compute nodes with fastio", "g[1-2]", ["home", "san"]),
    ]


def test_rules_are_put_in_words(idle):
    text = re.sub(" +", " ", describe(idle, SITE))
    for words in (
        "# The Herd\n\nA community cluster, with condos.\n",
        "The Herd has 13 compute nodes, with 376 cores, 4.2 TiB of memory and 8 GPUs. Of these, "
        "10 nodes are in service, with 320 cores, 4 TiB of memory and 8 GPUs.",
        "<https://docs.example.org/herd>",
        "| 32 | 1.5 TiB |",
        "| home | `/herd/home/$USER` | | NFS | | 100 GiB a user | never | weekly",
        "| san | `/herd/san` | `$SAN` | GPFS | 3 PiB | none | after 60 days unused, with notice of "
        "7 days; restorable for 2 days | none |",
        'n4["Compute nodes with fastio (2)"] --- f0 & f1\n',
        "| `main` (default) | 8 | 256 | | Jobs run for at most 21 days. The default is 3 hours. |",
        "A job may have at most 1 GPU and 7 days.",
        "Jobs are taken only from members of the group campus, and 2 named users.",
        "Each user may have at most 4,000 queued jobs.",
        "Under unawarded, each account may have at most 400 CPUs.",
        "is requeued after a warning of 2 minutes, but not before it has run for 1 hour.",
        "The fabrics core and old are separate",
        "the stacks local and national; local is the default.",
        "Globus reaches san at /herd/san, through the endpoint herd-dtn (1234-abcd).",
    ):
        assert words in text


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_nothing_secret_or_personal_is_in_it(idle, options):
    text = describe(idle, SITE, *options)
    assert "private" not in text and "10.9.8.7" not in text


def test_site_text_stays_text(idle):
    text = describe(idle, """
about: {title: "<script>x</script> & *b*", description: "1. [a](http://b) ![c](d) `e` _f_ g_h"}
nodes: [{names: n1, cpus: 1, memory: 1G, cpu_model: "a | b"}, {names: l, role: login, alias: "`|"}]
""")
    assert "# &lt;script&gt;x&lt;/script&gt; &amp; \\*b\\*\n" in text
    assert "\n1\\. \\[a\\](http://b) !\\[c\\](d) \\`e\\` \\_f\\_ g_h\n" in text
    assert "| a \\| b |" in text and "| \\`\\| " in text


@pytest.mark.parametrize("line, complaint", [
    ("about: {documentation: 'javascript:alert(1)'}", "does not start with https://"),
    ('about: {title: "a\\e[31m"}', "control character"),
    ("about: {titel: a}", "did you mean 'title'"),
    ("filesystems: [{name: a, path: /a, size: 1001P}]", "the limit of 1000P"),
    ("  - {names: l, role: login, serves: ftp}", "none of ssh, portal and transfer"),
])
def test_bad_keys_are_refused(idle, line, complaint):
    path = idle.work / "bad.yaml"
    path.write_text(f"nodes:\n  - {{names: n1, cpus: 1, memory: 1G}}\n{line}\n")
    error = idle.refused("drover", "describe", path)
    assert "bad.yaml:3" in error and complaint in error


@pytest.mark.parametrize("site, nodes, cores", [("mahone", 134, 536), ("mercury", 891, 1782)])
def test_examples_have_their_own_totals(idle, site, nodes, cores):
    path = REPOSITORY / f"examples/sites/{site}.yaml"
    about = json.loads(describe(idle, path.read_text(), "--json"))
    assert pick([about["in_service"]], "nodes", "cores") == [(nodes, cores)]


def test_a_running_cluster_adds_only_its_retirements(cluster):
    site = (REPOSITORY / "examples/sites/two-nodes.yaml").read_text()
    assert cluster.out("drover", "describe") == describe(cluster, site)
    cluster.run("drover", "inventory", "set", "n2", "--retires=2020-01-01", "--owner=Dr Private")
    about = json.loads(cluster.out("drover", "describe", "--json"))
    assert pick(about["hardware"], "nodes", "in_service", "owner") == [
        ("n1", True, ""), ("n2", False, "")]
