"""What a reviewer is shown, and offered, in the terminal."""


def test_invisible_text_is_spelled_out(project, base):
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "push")
    base.propose(f"Logs go to stderr.{hidden}", context=f"They are{hidden} collected")
    listing = project.kb("pending").stdout
    assert hidden[0] not in listing and listing.count("⟨U+E0070 tag latin small letter p and 3 more⟩") == 2


def test_a_change_shows_what_it_replaces(project, base):
    rule = base.save("Never print.", type="invariant", severity="error", paths="src/**").memory
    base.propose(target=rule.id, type="pattern", paths="docs/**")
    listing = project.kb("pending").stdout
    assert "type: pattern (replaces invariant)\n  severity: error\n  paths: docs/** (replaces src/**)\n" in listing


def test_a_global_memory_is_not_offered_for_replacement(project, base):
    base.save("CI runs on Jenkins", scope="global")
    base.propose("CI runs on Buildkite")
    shown = project.kb("review", input="q").stdout
    assert "[global]  CI runs on Jenkins" in shown and "[r]eplace" not in shown
