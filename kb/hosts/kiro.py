"""Kiro."""

from kb.hosts.host import Host


class Kiro(Host):
    name, title, source_tool = "kiro", "Kiro", "kiro"

    folders = (".kiro",)
    rule_folder, rule_suffix = ".kiro/steering", ".md"

    speaker_pattern = "kiro"
