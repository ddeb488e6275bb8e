"""The adapters for coding agents: the MCP server, the hooks, and the settings that connect both."""
