"""GitHub Copilot."""

from kb.hosts.host import Host, Json


class Copilot(Host):
    name, title, source_tool = "copilot", "GitHub Copilot", "copilot"
    client_names = ("copilot", "visual-studio-code")

    folders = (".copilot", ".github")
    rule_files = ("copilot-instructions.md",)
    rule_folder, rule_suffix = ".github/instructions", ".instructions.md"
    anchors_globs = True

    speaker_pattern = "(?:github )?copilot"

    def sent(self, event: Json) -> bool:
        """It runs Claude Code's hooks, which are otherwise told no time."""
        return "timestamp" in event
