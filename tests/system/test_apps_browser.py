"""Jupyter, a desktop and a mock app in Chromium. The scenarios are in web/tests/apps.ts."""

import json
import os
import shutil

import pytest

from interactive import add_app, add_mock

PORTAL_SITE = 'nodes: [{names: "n[1-2]", cpus: 4, memory: 16G}]'
NOTEBOOK = {
    "nbformat": 4, "nbformat_minor": 4,
    "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    "cells": [{"cell_type": "code", "source": "", "metadata": {}, "outputs": [],
               "execution_count": None}],
}


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {missing}")


@pytest.fixture(scope="module")
def run(browser, portal, users):
    owner, other = ({"token": portal.as_user(user).token} for user in users)
    return lambda scenario, **facts: browser.run("apps", scenario, portal.url, owner=owner,
                                                 other=other, **facts)


@needs("jupyter-notebook")
def test_a_cell_runs_in_jupyter(run, portal, users):
    notebook = users[0].home / "sums.ipynb"
    notebook.write_text(json.dumps(NOTEBOOK))
    os.chown(notebook, users[0].uid, users[0].gid)
    portal.cluster.run("scancel", run("runsCell", notebook=notebook.name))


@needs("Xtigervnc", "xterm")
def test_a_desktop_is_seen_and_typed_in(run, portal, users):
    # One that this machine happens to have could take the window over in the middle of the typing.
    add_app(portal.cluster, "desktop", "extends: desktop\nsetup: 'window_manager() { :; }'")
    portal.cluster.run("scancel", run("typesOnDesktop"))
    assert (users[0].home / "typed").read_text().startswith(":")


def test_an_apps_page_cannot_act_on_the_portal(run, portal):
    add_mock(portal.cluster)
    run("keepsAppFromPortal")
