"""Local state, which lies outside the work tree and is not safe to delete."""
