"""Cline."""

from kb.hosts.host import Host


class Cline(Host):
    name, title, source_tool = "cline", "Cline", "cline"

    folders = (".clinerules",)
    rule_files = (".clinerules",)  # One file, or a folder of them.
    rule_folder, rule_suffix = ".clinerules", ".md"

    speaker_pattern = "cline"
