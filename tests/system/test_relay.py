"""A joined cluster at work: commands on login nodes, through restarts and a lost link."""

import socket


def test_a_job_goes_from_a_login_node_to_a_compute_node(network):
    user = network.users[0]
    job = network["login1"].submit("-w", "c2", wrap="hostname; id -un; id -G", user=user)
    host, name, groups = network["login2"].output(job).splitlines()
    assert (host, name) == ("c2", user.name)
    assert set(groups.split()) == {str(user.gid), str(user.extra_gid)}
    assert network.head.sacct(job, "State,NodeList") == "COMPLETED|c2"
    assert socket.gethostname() != "c2"
