"""YAML that is piped in stays text, and a memory's file brings its header."""

import pytest


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("---\nname: web\nreplicas: 2\n---\nname: worker\nreplicas: 5", ()),
        (
            "---\nkind: Secret\ntype: Opaque\nmetadata:\n  name: a\n---\n# Next\nkind: Job\nstatus: {}\n---\nkind: Pod",
            (),
        ),
        ("---\nid: 1\ntitle: First\n---\nid: 2\ntitle: Second", ()),
        ("---\nhosts: all\ntags: [web]\n...", ()),
        ("---\nreplicas: 2\n---\n- one\n- two", ()),
        ("---\ntitle: Home\nlayout: page\n---\n<h1>{{ title }}</h1>", ("-t", "code")),
    ],
)
def test_a_snippet_is_saved_whole(project, text, options):
    assert project.json("save", "-", *options, input=text, KB_DAEMON="off")["memory"]["content"] == text


@pytest.mark.parametrize(
    ("header", "body"),
    [
        ("tags: [ci]\nowner: ops", "Note: builds take ten minutes."),
        ("tags: [ci]\ntype: code", "replicas: 5"),
        ("tags: [ci]\nowner: ops\nforbid: latest", "image: pin it"),
    ],
)
def test_a_memory_file_brings_its_header(project, header, body):
    memory = project.json("save", "-", input=f"---\n{header}\n---\n{body}\n", KB_DAEMON="off")["memory"]
    assert (memory["tags"], memory["content"]) == (["ci"], body)
