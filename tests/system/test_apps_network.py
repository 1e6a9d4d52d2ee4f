"""An interactive app on a compute node, reached by TLS through a login node's portal."""

import hashlib
import http.client
import re
import ssl
from urllib.parse import urlsplit

from interactive import Visitor, add_mock, launch
from network import SITE
from portal import Portal

NETWORK_SITE = SITE + "portal: {nodes: login1}\n"


class PortalOnNetwork(Portal):
    """It calls from the other login node."""

    def connect(self):
        address, machine = urlsplit(self.url), self.cluster
        context = ssl.create_default_context(cafile=self.trusted)
        connection = http.client.HTTPSConnection(address.netloc, context=context)
        connection._create_connection = lambda *_: machine.neighbour.connect(machine, address.port)
        return connection


def test_an_app_is_reached_across_nodes_with_no_new_port(network):
    def ports():
        return [set(re.findall(r":(\d+)\s", node.out("ss", "--listening", "--tcp", "--numeric")))
                for node in network.computes]

    login, user = network.logins[0], network.users[0]
    login.neighbour = network.logins[1]
    before = ports()
    login.run("drover", "portal", "start", "--dir", login.dir)
    add_mock(login)
    portal = PortalOnNetwork(login, "https://login1:7812",
                             login.out("drover", "portal", "token", "apps", user=user),
                             login.dir / "portal-authority.pem")
    visitor = Visitor(portal, launch(portal, "mock", memory_mib=500)).enter()
    assert visitor.origin.url == "https://login1:7813" and visitor.cookie.startswith("__Host-")

    body = bytes(range(256)) * 8192
    told = visitor.echo(body)
    assert told["sha256"] == hashlib.sha256(body).hexdigest()
    assert len(visitor.call("flood?pieces=32").body) == len(body)
    assert ports() == before == [{"7811"}] * len(before)

    with visitor.tunnel() as (socket, reader):
        socket.sendall(b"ping")
        assert reader.read(4) == b"ping"
        network[told["environment"]["SLURMD_NODENAME"]].restart_agent()
        assert reader.read() == b""
    assert visitor.echo()["environment"]["SLURM_JOB_ID"] == str(visitor.job)
