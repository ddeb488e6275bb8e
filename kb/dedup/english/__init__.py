"""The English grammar by which two wordings are compared."""
