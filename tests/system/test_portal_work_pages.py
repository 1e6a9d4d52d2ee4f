"""The researcher's pages, in Chromium. The scenarios are in web/tests/work.ts."""

import os
import secrets
import shutil
from urllib.parse import parse_qs, urlsplit

import pytest

from conftest import open_portal, public_folder
from network import namespaces_work
from passwords import Passwords

SITE = """\
cluster: paged
containment: process
nodes: [{{names: n1, cpus: 8, memory: 8G}}]
partitions: [{{name: main, nodes: n1, default: true, max_time: 2h, default_memory_per_cpu: 100M}}]
filesystems:
  - name: scratch
    path: {top}/scratch/$USER
    globus: {{endpoint: {endpoint}, path: /fast}}
    purge: {{after: 1s, notice: 0s, without_atime: true}}
  - name: kept
    path: {top}/kept
    backup:
      {{repository: {top}/vault, password_file: {top}/key, schedule: every 30d, verify: every 30d}}
portal:
  login: {{{pam}}}
"""
ENDPOINT = "00000000-1111-2222-3333-444444444444"
PASSWORD = secrets.token_hex()
MARKUP = "<img src=x onerror=alert(1)>&amp;"


def give(path, user, content=None):
    """A folder, or a file with that content, that only the user can read."""
    path.mkdir(0o700) if content is None else path.write_bytes(content)
    os.chown(path, user.uid, user.gid)
    return path


@pytest.fixture(scope="module")
def top():
    with public_folder() as folder:
        for name in ("pam", "scratch", "kept"):
            (folder / name).mkdir(0o755)
        yield folder


@pytest.fixture(scope="module")
def portal(programs, top, users):
    passwords = Passwords(top / "pam")
    passwords.set({user.name: PASSWORD for user in users})
    with open_portal(programs, SITE.format(top=top, endpoint=ENDPOINT, pam=passwords.keys)) as made:
        for name in ("scratch", "kept"):
            made.cluster.run("drover", "fs", "init", name)
        yield made


@pytest.fixture
def cluster(portal):
    return portal.cluster


@pytest.fixture
def folder(top, users, request):
    return give(top / request.node.name, users[0])


@pytest.fixture
def visit(browser, portal, users):
    """Runs a scenario as the first user, who logs in by PAM."""
    def run(scenario, who=users[0], **facts):
        return browser.run("work", scenario, portal.url, user=who.name, password=PASSWORD, **facts)

    return run


def test_logging_in_by_password_and_by_a_token_that_is_then_revoked(visit, portal):
    token = visit("logsInAndOut")
    portal.with_token(token).call("GET", "/me", status=401)


def test_declining_anothers_link_keeps_the_session(visit, portal, users):
    visit("declinesALink", planted=portal.as_user(users[1]).token)


def test_a_job_is_submitted_and_its_output_watched(visit, cluster, users, folder):
    script = "\n".join([
        "#!/bin/bash",
        'echo "first line, from $(id -un)"',
        cluster.gate("watched"),
        r"printf '10%%\r50%%\r\033[32m100%%\033[0m\r\nlast line\n'",
    ])
    seen = visit("submitsAndWatches", script=script, folder=folder, gate=cluster.work / "watched")
    assert seen["text"] == f"first line, from {users[0].name}\n100%\nlast line\n"
    facts = cluster.sacct(seen["job"], "User,JobName,Timelimit,WorkDir")
    assert facts == f"{users[0].name}|watched|01:30:00|{folder}"


def test_the_list_is_live_and_acts_on_the_selected_jobs_alone(visit, cluster, users):
    def hold(name, *options):
        return cluster.submit("--hold", "-J", name, *options, wrap="true", user=users[0])

    held, array, bystander = hold("herd"), hold("herd", "--array=1-5,9%2"), hold("bystander")
    deferred = cluster.submit("--begin=now+1days", wrap="true", user=users[0])
    visit("actsOnJobs", held=held, array=array, deferred=deferred,
          arrival={"command": "true", "name": "herd-late", "hold": True})
    assert cluster.squeue(held, "%j %T") == "herd-renamed CANCELLED"
    assert set(cluster.squeue(array).split()) == {"CANCELLED"}
    assert cluster.squeue(bystander) == "PENDING"
    cluster.run("scancel", bystander)


def test_a_file_of_several_pieces_goes_up_and_comes_down(visit, users, folder, tmp_path):
    content = os.urandom(9 * 2**20)
    paths = {name: tmp_path / name / "data.bin" for name in ("local", "other", "copy")}
    for name, data in {"local": content, "other": b"other"}.items():
        paths[name].parent.mkdir()
        paths[name].write_bytes(data)
    visit("movesFiles", folder=folder, **paths)
    [stored] = (folder / "results").iterdir()
    assert (stored.name, stored.stat().st_uid) == ("a b&c#d.bin", users[0].uid)
    assert stored.read_bytes() == content == paths["copy"].read_bytes()


def test_the_editor_loses_no_line_ends_no_changes_and_no_unsaved_text(visit, users, folder):
    path = give(folder / "notes.txt", users[0], "\ufeffcafé\r\n".encode())
    first, meanwhile = visit("editsAFile", folder=folder, path=path)
    assert (first, meanwhile) == ("\ufeffcafé\r\ntwo\r\n", "written by a job meanwhile")
    assert path.read_bytes().decode() == first + "three\r\nfour\r\n"


def test_the_terminal_is_the_users_and_outlasts_a_change_of_page(visit, users):
    visit("typesInTheTerminal", name=users[0].name)


def test_a_second_user_reaches_neither_files_nor_output(visit, cluster, users, folder):
    secret = secrets.token_hex()
    job = cluster.submit(wrap=f"echo {secret}", user=users[0], cwd=folder)
    cluster.wait_for_end(job)
    file = folder / f"slurm-{job}.out"
    assert secret in file.read_text()
    statuses = visit("keepsOthersOut", users[1], job=job, folder=folder, file=file, secret=secret)
    assert statuses == [403, 403, 403]


def test_markup_in_names_shows_as_text(visit, portal, cluster, users, folder):
    give(folder / MARKUP, users[0], MARKUP.encode())
    job = cluster.submit("-J", MARKUP, "--comment", MARKUP, wrap=f"echo '{MARKUP}'", user=users[0],
                         cwd=folder)
    cluster.wait_for_end(job)
    portal.as_user(users[0]).post("/tokens", {"name": MARKUP})
    portal.post("/notices", {"subject": MARKUP, "text": MARKUP, "users": [users[0].name]})
    visit("showsMarkupAsText", job=job, folder=folder, markup=MARKUP)


def test_a_purged_file_is_restored_and_globus_leads_to_its_folder(visit, cluster, users, top):
    own = top / "scratch" / users[0].name
    path = give((own if own.exists() else give(own, users[0])) / "old.dat", users[0], b"precious")

    def is_purged():
        cluster.run("drover", "fs", "purge", "scratch")
        return not path.exists()

    cluster.wait_until(is_purged)
    link = urlsplit(visit("restoresFiles"))
    assert path.read_bytes() == b"precious"
    assert link.netloc == "app.globus.org"
    assert parse_qs(link.query) == {"origin_id": [ENDPOINT], "origin_path": [f"/fast/{own.name}/"]}


def test_the_pages_fit_a_phone_and_keep_the_chosen_theme(visit, portal, users):
    visit("fitsAPhone", token=portal.as_user(users[0]).token)


@pytest.mark.skipif(not shutil.which("restic"), reason="restic is not installed")
def test_one_file_is_recovered_from_a_backup(visit, cluster, users, top):
    if not namespaces_work():
        pytest.skip("this machine cannot make mount namespaces")
    own = give(top / "kept/work", users[0])
    paths = [give(own / name, users[0], b"draft") for name in ("thesis.tex", "junk")]
    cluster.run("drover", "fs", "backup", "kept", "--init")
    cluster.run("drover", "fs", "backup", "kept")
    for path in paths:
        path.unlink()
    visit("recoversABackup", folder=own)
    assert {path.name: path.read_text() for path in own.iterdir()} == {"thesis.tex": "draft"}
