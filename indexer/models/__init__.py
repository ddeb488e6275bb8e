"""The two embedding models: getting them, loading them and running them."""
