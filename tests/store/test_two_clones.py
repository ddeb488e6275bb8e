from conftest import Project

SHARED = "Amounts of money are stored in cents"


def test_two_clones_learn_on_branches_and_end_with_the_same_knowledge(project, tmp_path):
    project.write("cents.md", f"---\ntype: invariant\n---\n{SHARED}\n")
    project.commit()
    remote = str(tmp_path / "remote.git")
    project.git("clone", "-q", "--bare", ".", remote)
    lessons = {"one": "Refunds are sent through the payments queue", "two": "Thumbnails are resized by a nightly job"}
    clones, daemons = {}, {}
    for name, lesson in lessons.items():
        project.git("clone", "-q", remote, str(tmp_path / name))
        clone = clones[name] = Project(tmp_path / name)
        assert SHARED in clone.json("context", "how are amounts of money stored?")["text"]
        daemons[name] = clone.json("status")["daemon"]["pid"]
        clone.git("switch", "-qc", name)
        (proposal,) = clone.json("propose", lesson)
        assert clone.git("status", "--porcelain") == ""
        assert clone.json("diff")["changes"] == []
        assert clone.json("approve", proposal["id"])["committed"]
        report = clone.kb("diff", "origin/main...HEAD", "--markdown").stdout
        assert "1 added" in report and lesson in report

    for name, clone in clones.items():
        clone.git("switch", "-q", "main")
        clone.git("pull", "-q", "--ff-only")
        assert [change["change"] for change in clone.json("diff", f"main...{name}")["changes"]] == ["added"]
        clone.git("merge", "--no-ff", "--no-edit", name)
        clone.git("push", "-q")
    clones["one"].git("pull", "-q", "--ff-only")

    for name, clone in clones.items():
        assert clone.json("search", "how is a refund sent?")[0]["content"] == lessons["one"]
        assert lessons["two"] in clone.json("context", "change how thumbnails are resized")["text"]
        status = clone.json("status")
        assert (status["memories"], status["pending"], status["daemon"]["pid"]) == (3, 0, daemons[name])
        assert clone.json("lint") == []
        assert clone.git("status", "--porcelain") == ""
    assert clones["one"].git("rev-parse", "HEAD") == clones["two"].git("rev-parse", "HEAD")
