"""Where the memories are, and what the user and the team have set."""
