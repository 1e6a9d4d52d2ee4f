"""sacctmgr and sshare."""

import getpass

import pytest

from harness import TWO_NODES

ME = getpass.getuser()


def manage(cluster, command, **options):
    return cluster.run("sacctmgr", "-i", *command.split(), **options).stdout


def listed(cluster, command, **options):
    return cluster.out("sacctmgr", "-nP", "list", *command.split(), **options).splitlines()


def refusal(cluster, command, **options):
    done = cluster.run("sacctmgr", "-i", *command.split(), check=False, **options)
    assert done.returncode == 1
    return done.stdout + done.stderr


@pytest.fixture
def site(cluster):
    manage(cluster, "add account phys,chem fairshare=10 grptres=cpu=10,mem=4G maxwall=1:00:00")
    manage(cluster, "create acc sub parent=PHYS")
    manage(cluster, f"add user {ME} account=sub,phys maxjobs=3")
    return cluster


def test_records_are_added_changed_and_deleted(site):
    assert manage(site, "add account Bio description=Cells maxjobs=2") == (
        " Adding Account(s)\n  bio\n Settings\n  Description     = Cells\n"
        "  Organization    = Parent/Account Name\n Associations\n  A = bio        C = peer      \n"
        " Settings\n  MaxJobs       = 2\n  Parent        = root\n")
    assert site.run("sacctmgr", "show", "account", "bio").stdout == (
        "   Account                Descr                  Org \n"
        "---------- -------------------- -------------------- \n"
        "       bio                Cells                  bio \n")
    assert listed(site, "assoc tree format=account,user,share,grptres,maxjobs,maxwall") == [
        "root||1|||", " bio||1||2|", " chem||10|cpu=10,mem=4G||01:00:00",
        " phys||10|cpu=10,mem=4G||01:00:00", f"  phys|{ME}|1||3|01:00:00",
        "  sub||1|||01:00:00", f"   sub|{ME}|1||3|01:00:00"]
    assert listed(site, "user format=user,defaultaccount") == [f"{ME}|sub"]

    manage(site, f"modify user {ME} set defaultaccount=phys")
    manage(site, f"mod user where name={ME} account=sub set fairshare=4 MaxJobs=-1")
    manage(site, "modify account phys set grptres=mem=-1 grptresmins=cpu=600")
    assert listed(site, "user withassoc format=defaultacc,account,share,maxjobs") == [
        "phys|phys|1|3", "phys|sub|4|"]
    assert listed(site, "assoc account=phys user= format=grptres,grptresmins") == ["cpu=10|cpu=600"]
    assert listed(site, "assoc account=sub woplimits format=maxwall,account") == ["|sub"] * 2

    manage(site, f"delete user {ME} account=sub")
    assert listed(site, f"assoc user={ME} format=account") == ["phys"]
    manage(site, f"remove user {ME}")
    manage(site, "delete account phys,sub,bio")
    assert listed(site, "account format=account") == ["chem", "root"]
    assert refusal(site, "add account chem") == " Nothing new added.\n"
    assert refusal(site, "modify account phys set maxjobs=1") == " Nothing modified\n"
    assert refusal(site, f"delete user {ME}") == " Nothing deleted\n"
    assert "No conditions" in refusal(site, "delete account")
    assert "'nope' doesn't exist" in refusal(site, f"add user {ME} account=chem,nope")
    assert listed(site, "user") == []


def test_limits_and_qos_bind_jobs(site):
    manage(site, "add qos short priority=5 maxtresperuser=cpu=4 usagefactor=0.5 maxwall=10")
    assert listed(site, "qos short format=name,priority,maxtrespu,usagefactor,maxwall") == [
        "short|5|cpu=4|0.500000|00:10:00"]
    assert "Invalid qos" in site.refused("sbatch", "-q", "short", "-t5", "--wrap=true")
    manage(site, "modify account phys set qos+=short")
    assert listed(site, f"user {ME} withassoc format=qos") == ["normal,short"] * 2
    site.submit("-H", "-q", "short", "-t5", wrap="true")
    manage(site, f"modify user {ME} set maxsubmitjobs=1")
    assert "violates" in site.refused("sbatch", "-t5", "--wrap=true")
    manage(site, f"modify user {ME} set maxsubmitjobs=-1")
    site.submit("-H", "-t5", wrap="true")


def test_a_change_needs_a_yes(site, terminal):
    unanswered = site.run("sacctmgr", "add", "account", "x", check=False)
    assert unanswered.returncode == 1 and "Changes Discarded" in unanswered.stdout
    assert "Would you like" not in unanswered.stdout
    for answer, status in (("\x04", 1), ("n\n", 1), ("y\n", 0)):
        assert listed(site, "account x") == []
        process = terminal.start(site, "sacctmgr", "add", "account", "x")
        terminal.expect("(N/y): ")
        terminal.type(answer)
        assert process.wait(timeout=30) == status
    site.run("sacctmgr", "add", "account", "y", input="yes\n")
    assert site.out("sacctmgr", "-iQ", input="add account z description='two words'\n") == ""
    assert listed(site, "account x,y,z format=desc") == ["x", "y", "two words"]
    assert "readonly" in refusal(site, "-r add account w")
    assert "\x1b" not in refusal(site, "add user \x1b[2J account=\x1b[2J")


def test_the_site_file_keeps_what_it_declares(make_cluster):
    cluster = make_cluster(
        TWO_NODES.read_text() + f"accounts:\n  - name: fixed\n    users: [{ME}]\n")
    for command in ("modify account fixed set fairshare=2", "delete account fixed",
                    f"delete user {ME} account=fixed"):
        assert "site file" in refusal(cluster, command)
    assert listed(cluster, "account fixed format=declared") == ["yes"]


def test_groups_and_coordinators(make_cluster, three_users):
    ada, bo, stranger = three_users
    cluster = make_cluster()
    manage(cluster, "add account lab")
    manage(cluster, f"add user @{ada.extra_group} account=lab")
    assert listed(cluster, f"user {bo.name} withassoc format=account") == ["lab"]
    assert listed(cluster, f"user {stranger.name} withassoc") == []
    assert cluster.out("sshare", "-U", "--format", "Account%256", "--noheader", user=bo) == "lab"
    assert "denied" in refusal(cluster, f"add user {stranger.name} account=lab", user=ada)
    manage(cluster, f"add coordinator account=lab names={ada.name}")
    assert listed(cluster, "account lab format=coord") == [ada.name]
    manage(cluster, f"add user {stranger.name} account=lab", user=ada)
    manage(cluster, f"delete coordinator account=lab names={ada.name}")
    assert "denied" in refusal(cluster, f"delete user {stranger.name} account=lab", user=ada)


@pytest.mark.parametrize("configured", [False, True])
def test_what_tools_find_is_accepted_by_sbatch(cluster, configured):
    if configured:
        manage(cluster, "add account lab")
        manage(cluster, f"add user {ME} account=lab")
    cluster.wait_for_end(cluster.submit("-A", "lab", wrap="true"))
    snakemake = cluster.out("sacctmgr", "-n", "-s", "list", "user", ME,
                            "format=account%256").split()
    assert cluster.out("sacct", "-nu", ME, "-o", "Account%256").split()[0] in snakemake
    shares = cluster.out("sshare", "-U", "--format", "Account%256", "--noheader").split()
    assert shares
    for account in snakemake + shares:
        cluster.submit("-H", "-A", account, wrap="true")
    ondemand = cluster.out("sacctmgr", "-nP", "show", "users", "withassoc", "format=account,qos",
                           "where", f"user={ME}", "cluster=peer").splitlines()
    assert ondemand
    for account, qos in (line.split("|") for line in ondemand):
        cluster.submit("-H", "-A", account, *(["--qos", qos] if qos else []), wrap="true")


def test_the_cluster_its_tres_and_its_configuration(cluster):
    assert listed(cluster, "cluster format=cluster,share,rpc") == ["peer|1|"]
    assert "gres|gpu|1001" in listed(cluster, "tres")
    assert "ClusterName            = peer" in listed(cluster, "config")
    assert "'events' is not supported" in refusal(cluster, "list event")


def test_sshare_shows_the_tree(site):
    manage(site, "add user nobody account=chem")
    site.wait_for_end(site.submit("-A", "sub", "-n8", "-t1", wrap="sleep 0.3"))
    assert site.run("sshare").stdout.splitlines()[0] == (
        "Account                    User  RawShares  NormShares    RawUsage  EffectvUsage"
        "  FairShare ")

    def shares(*options):
        return site.out("sshare", "-nP", *options).splitlines()

    assert shares("-a", "-o", "account,user,rawshares,normshares")[1:] == [
        " chem||10|0.500000", "  chem|nobody|1|1.000000", " phys||10|0.500000",
        f"  phys|{ME}|1|0.500000", "  sub||1|0.500000", f"   sub|{ME}|1|1.000000"]
    assert shares("-U", "-o", "account,effectv") == ["phys|0.000000", "sub|1.000000"]
    assert shares("-U", "-u", "nobody", "-o", "account,fairshare") == ["chem|1.000000"]
    assert shares("-A", "chem", "-o", "account,levelfs") == ["chem|inf"]
    assert len(shares("-l")[0].split("|")) == 11
