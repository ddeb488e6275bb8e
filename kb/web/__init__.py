"""The local web page: its server, its Markdown and its static assets."""
