"""A user directory that hangs or fails; see programs/directory.c."""

import wire
from conftest import preloadable
from dialling import connect


def test_a_lookup_that_hangs_or_fails_holds_up_only_its_own_user(make_cluster, programs,
                                                                 three_users):
    slow, failing, known = three_users
    cluster = make_cluster(start=False)
    cluster.up(env={
        "LD_PRELOAD": preloadable(programs, "directory"), "DIRECTORY_FAULTS": cluster.work,
        "ASAN_OPTIONS": cluster.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})

    def fault(user, kind):
        return cluster.work / f"{user.uid}.{kind}"

    cluster.submit("-H", wrap="true", user=known)
    for path in (fault(slow, "hangs"), fault(failing, "fails"), fault(known, "hangs")):
        path.touch()
    waiting = cluster.start("sbatch", "--parsable", "-H", "--wrap=true", user=slow)
    cluster.wait_until(fault(slow, "asked").exists, "the lookup to begin")
    job = cluster.submit(wrap="true", user=known)
    assert cluster.wait_for_end(job) == "COMPLETED" and cluster.squeue(job, "%u") == known.name
    with connect(cluster.socket, failing) as connection:
        connection.sendall(wire.frame(wire.submission(cluster.work)))
        assert "the user directory gave no answer" in wire.failure_in(wire.receive(connection))
    assert not cluster.out("squeue", "-h", "-t", "all", "-u", f"{slow.name},{failing.name}")

    for path in (fault(slow, "hangs"), fault(failing, "fails"), fault(known, "hangs")):
        path.unlink()
    # On a slow machine it has run out of patience by now.
    job = waiting.communicate()[0].strip() or cluster.submit("-H", wrap="true", user=slow)
    assert cluster.squeue(job, "%u") == slow.name
    assert cluster.squeue(cluster.submit("-H", wrap="true", user=failing), "%u") == failing.name
