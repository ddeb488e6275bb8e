"""Windsurf."""

from kb.hosts.host import Host


class Windsurf(Host):
    name, title, source_tool = "windsurf", "Windsurf", "windsurf"

    folders = (".windsurf",)
    rule_files = (".windsurfrules",)
    rule_folder, rule_suffix = ".windsurf/rules", ".md"

    speaker_pattern = "windsurf"
