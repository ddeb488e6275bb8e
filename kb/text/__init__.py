"""Text as such: sentences, words, fences, patterns, invisible characters and secrets. It knows nothing of memories."""
