"""Agents run commands in their shells, so a secret that a person typed is shown only where it is asked for."""

import pytest

PASSWORD = "vK7qz2Lw9xTr"


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_search_and_save_name_the_memory_without_its_words(project, form):
    said = "The staging database is reached through the bastion host on port {}"
    project.write("db.md", f"---\nid: staging\nsummary: 'password: {PASSWORD}'\n---\n{said.format(22)}\n")
    for command in (("search", "staging database"), ("save", said.format(2222))):
        done = project.kb(*command, *form, KB_DAEMON="off")
        assert "staging" in done.stdout and "hold a secret" in done.stdout
        assert PASSWORD not in done.stdout + done.stderr
    assert PASSWORD in project.kb("show", "staging", *form, KB_DAEMON="off").stdout
