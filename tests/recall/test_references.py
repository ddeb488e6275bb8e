import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb import Memory
from kb.recall.file_references import mentioned_names, missing_files


@pytest.fixture
def top(tmp_path):
    top = tmp_path / "shop"
    for name in ("src/cart.py", "and/README", "docs/index.md", "dist/keep", "config/app.yml"):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()
    return top


@pytest.mark.parametrize(
    "text",
    [
        "Totals are computed in src/tax.py.",
        "See `src/tax.py:40` and src/cart.py",
        "The rates (./src/tax.py) are per country",
        "Read [the rates](src/tax.py#L4) first",
        "Run src/tax.py::test_rates twice",
    ],
)
def test_a_path_that_is_gone_is_found(top, text):
    assert missing_files(Memory(content=text), top) == ["src/tax.py"]


@pytest.mark.parametrize(
    "text",
    [
        "Use Node.js and/or os.path, over TCP/IP.",
        "The guide is at https://example.org/docs/setup.html or example.org/docs/setup.html",
        "Each model has a module, e.g. src/order.py",
        "Name it after the job, such as src/refund.py",
        "Tests match src/**/test_a.py, src/<name>/main.py and src/{a,b}/x.py",
        "Put it in src/my_feature.py",
        "Never bring back src/globals.py",
        "We removed src/legacy.py in March",
        "The bundle is dist/app.js, and overrides go in config/local.yml",
        "Settings are in /src/tax.py, ~/src/tax.py, $HOME/src/tax.py and ../src/tax.py",
        "The bug is in requests/adapters.py",
        "Like so:\n\n```\npython src/demo.py\n```",
    ],
)
def test_what_is_no_file_of_the_repository_is_left_alone(top, text):
    assert missing_files(Memory(content=text), top) == []


@pytest.mark.parametrize(
    ("source", "missing"),
    [
        ("Makefile", ["Makefile"]),
        ("lib\\tax.py:12", ["lib/tax.py"]),
        ("./src/cart.py#L3", []),
        ("src", []),
        ("../elsewhere.py", []),
        ("/nowhere/at/all.py", []),
        ("https://example.org/a.md", []),
        ("conversation.jsonl", []),
    ],
)
def test_source_file(top, source, missing):
    assert missing_files(Memory(content="x", source_file=source), top) == missing


def test_nothing_behind_a_link_is_looked_at(top, tmp_path):
    (tmp_path / "outside").mkdir()
    (top / "vendor").symlink_to(tmp_path / "outside")
    assert missing_files(Memory(content="See vendor/a.py", source_file="vendor/b.py"), top) == []


def test_a_global_memory_is_about_no_one_repository(top):
    assert missing_files(Memory(content="See src/tax.py", namespace_id="global"), top) == []


@given(st.text(alphabet="ab./\\ `:~\0\n", max_size=40))
def test_no_name_leaves_the_repository(text):
    for name in mentioned_names(Memory(content=text)):
        assert ".." not in name.split("/") and not name.startswith(("/", "~"))
