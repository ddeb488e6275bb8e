"""Which files of a folder have changed."""
