"""The files that define interactive apps, as `drover app` checks and lists them."""

import json

import pytest

from harness import REPOSITORY

WEB = "title: T\nkind: web\ncommand: serve\n"


@pytest.fixture
def site(make_cluster):
    cluster = make_cluster(start=False)
    cluster.apps = cluster.dir / "apps"
    cluster.apps.mkdir(parents=True)
    return cluster


def listed(site):
    return {row["name"]: row for row in json.loads(site.out("drover", "app", "list", "--json"))}


def test_the_examples_are_sound_and_last_six_hours_at_most(site):
    site.apps.rmdir()
    site.apps.symlink_to(REPOSITORY / "examples/apps")
    assert site.out("drover", "app", "check").count("is sound") == 4
    assert {name: (row["kind"], row["groups"], row["max_time_s"])
            for name, row in listed(site).items()} == {
        "desktop": ("desktop", None, None), "gaussview": ("desktop", "gaussian", 6 * 3600),
        "jupyter": ("web", None, None), "matlab": ("desktop", "matlab", 6 * 3600),
    }


def test_a_fault_names_its_line(site):
    faults = {
        "": "1: an app needs 'title'",
        "title: T\nkind: web\n": "1: an app needs 'command'",
        WEB + "grups: [a]\n": "4: unknown key 'grups' in an app; did you mean 'groups'?",
        WEB + "groups:\n": "4: groups: name some groups",
        "title: T\nkind: vnc\n": "2: kind: 'vnc' is neither web nor desktop",
        "\nextends: desktp\n": "2: extends: there is no app 'desktp'; did you mean 'desktop'?",
        WEB + "time: {default: 8h, max: 6h}\n": "4: time: the default is above the max",
        WEB + "memory: {max: 8G}\n": "4: memory: a max needs a default",
        WEB + "modules: [a/$APP_V]\n": "4: modules: 'a/$APP_V' is not a module",
        WEB + "modules: ['a;b']\n": "4: modules: 'a;b' is not a module",
        WEB + "options: [-L matlab]\n": "4: write '-L matlab' in its long form",
        WEB + "fields:\n- name: a\n- name: A\n": "6: the field's variable 'APP_A' is declared",
        WEB + "fields:\n- name: a\n  choices: [x]\n  default: y\n": "7: default: 'y' is not one of",
        WEB + "fields:\n- {name: a, type: choice}\n": "5: the field 'a' needs 'choices'",
        WEB + "fields:\n- {name: a, max: 3}\n": "5: max: only a field of the type number",
        WEB + "fields:\n- {name: a-b}\n": "5: name: 'a-b' is not a name",
    }
    for number, text in enumerate(faults):
        (site.apps / f"bad{number}.yaml").write_text(text)
    complaints = site.refused("drover", "app", "check")
    for number, words in enumerate(faults.values()):
        assert f"bad{number}.yaml:{words}" in complaints
    assert set(listed(site)) == {"desktop", "jupyter"}


def test_apps_that_extend_each_other_and_namesakes_are_refused(site):
    for name, text in {"a.yaml": "extends: b", "b.yaml": "extends: a", "c.yaml": WEB,
                       "c.yml": WEB}.items():
        (site.apps / name).write_text(text)
    assert "extends this app in its turn" in site.refused("drover", "app", "check",
                                                          site.apps / "a.yaml")
    assert "both define the app 'c'" in site.refused("drover", "app", "check", site.apps)


def test_a_sites_file_changes_hides_or_if_faulty_withdraws_its_namesake(site):
    (site.apps / "jupyter.yaml").write_text("\ufeffextends: jupyter\r\ntime: {max: 1h}\r\n")
    (site.apps / "desktop.yaml").write_text("extends: desktop\nhidden: true\n")
    (site.apps / "viewer.yml").write_text("extends: desktop\ntitle: Viewer\n")
    (site.apps / "viewer.yml~").write_text("{")
    assert {name: row["max_time_s"] for name, row in listed(site).items()} == {
        "jupyter": 3600, "viewer": None}
    (site.apps / "jupyter.yaml").write_text("extends: jupyter\ngroups: {")
    assert set(listed(site)) == {"viewer"}


def test_an_unknown_command_names_the_help(site):
    assert "see 'drover app --help'" in site.refused("drover", "app", "xyzzy")
