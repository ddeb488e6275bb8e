"""GitHub Copilot."""

from kb.hosts.host import Host


class Copilot(Host):
    name, title, source_tool = "copilot", "GitHub Copilot", "copilot"

    folders = (".copilot", ".github")
    rule_files = ("copilot-instructions.md",)
    rule_folder, rule_suffix = ".github/instructions", ".instructions.md"
    anchors_globs = True

    speaker_pattern = "(?:github )?copilot"
