import os
import time

import pytest
from conftest import Project

from kb import KnowledgeBase


@pytest.fixture
def shop(project):
    (project.root / "src").mkdir()
    for name in ("tax", "cart", "mail"):
        (project.root / f"src/{name}.py").write_text(f"{name} = 1\n")
    project.commit()
    return project


def evidence(base):
    return {stale.memory.path: [(item.code, item.file) for item in stale.evidence] for stale in base.stale()}


def test_deleted_moved_and_changed_files(shop, base):
    shop.write("tax.md", "---\nsource_file: src/tax.py\n---\nRates are per country.\n")
    shop.write("cart.md", "Totals are rounded in `cart.py`, on Node.js and/or os.path.\n")
    shop.write("mail.md", "Receipts are sent from src/mail.py.\n")
    shop.commit()
    assert evidence(base) == {}
    shop.git("rm", "-q", "src/tax.py")
    shop.git("mv", "src/mail.py", "src/post.py")
    (shop.root / "src/cart.py").write_text("cart = 2\n")
    commit = shop.commit("Rework the shop")
    assert evidence(base) == {
        "tax.md": [("deleted", "src/tax.py")],
        "mail.md": [("deleted", "src/mail.py")],
        "cart.md": [("changed", "src/cart.py")],
    }
    shown = shop.kb("stale").stdout
    assert f"src/mail.py was moved to src/post.py in {commit[:8]}" in shown and "Rework the shop" in shown
    assert shop.json("stale", "--check", status=1)[0]["evidence"][0]["commit"] == commit


def test_confirming_a_memory_clears_it(shop, base):
    memory = base.save("Totals are rounded in src/cart.py").memory
    (shop.root / "src/cart.py").write_text("cart = 2\n")
    shop.commit()
    assert evidence(base)
    shop.kb("evolve", memory.id, "--reason", "observation")
    assert evidence(base) == {}


def test_an_imported_rule_is_stale_only_if_its_own_words_change(shop, base):
    source = shop.root / "CLAUDE.md"
    source.write_text("# Shop\n\n- Never edit a migration.\n- Indent with tabs\n\n## Do not\n\n- Commit to main\n")
    shop.commit()
    base.import_(source)
    base.export("agents-md")
    source.write_text(source.read_text().replace("with tabs", "with tabs, except in YAML"))
    shop.commit()
    assert [stale.memory.content for stale in base.stale()] == ["Indent with tabs"]
    source.unlink()
    shop.commit()
    assert list(evidence(base).values()) == [[("deleted", "CLAUDE.md")]] * 3
    told = base.context().text
    assert "Never edit a migration." in told and "Needs a check" not in told
    for stale in base.stale():
        base.evolve(stale.memory.id, reason="observation")
    assert evidence(base) == {}


def test_code_that_is_merged_with_its_memory_is_not_newer(shop, base):
    shop.git("switch", "-qc", "work")
    base.save("Totals are rounded in src/cart.py")
    (shop.root / "src/cart.py").write_text("cart = 2\n")
    shop.commit()
    shop.git("switch", "-q", "main")
    shop.git("merge", "--squash", "work")
    shop.commit(date=f"{int(time.time()) + 3600} +0000")
    assert evidence(base) == {}


def test_uncommitted_changes_count(shop, base):
    shop.write("a.md", "See cart.py and src/tax.py.\n")
    shop.commit()
    (shop.root / "src/cart.py").unlink()
    (shop.root / "src/tax.py").write_text("tax = 2\n")
    os.utime(shop.root / "src/tax.py", (time.time() + 60,) * 2)
    assert evidence(base) == {"a.md": [("deleted", "src/cart.py"), ("changed", "src/tax.py")]}


def test_paths_time_and_expiry(shop, base):
    shop.write("paths.md", "---\npaths: ['lib/**']\n---\nKeep it pure.\n")
    shop.write("fits.md", "---\npaths: ['lib/**', '*.py']\n---\nKeep it typed.\n")
    shop.write("faded.md", "---\ntype: golden_path\nupdated_at: 2020-01-01\n---\nRelease by hand.\n")
    shop.write("rule.md", "---\ntype: invariant\nupdated_at: 2020-01-01\n---\nAmounts are cents.\n")
    shop.write("done.md", "---\nstatus: resolved\nsource_file: gone.py\n---\nAn old matter.\n")
    shop.write("expired.md", "---\nstructured_data: {valid_until: 2020-01-01}\n---\nThe freeze holds.\n")
    shop.write("today.md", f"---\nvalid_until: {time.strftime('%Y-%m-%d', time.gmtime())}\n---\nThe sale is on.\n")
    expected = {"expired.md": [("expired", None)], "paths.md": [("no-match", None)], "faded.md": [("faded", None)]}
    assert evidence(base) == expected


def test_without_git(tmp_path):
    project = Project(tmp_path / "plain", git=False)
    project.write("a.md", "---\nsource_file: Makefile\n---\nBuild with make.\n")
    with KnowledgeBase(project.memories) as base:
        assert evidence(base) == {"a.md": [("deleted", "Makefile")]}
