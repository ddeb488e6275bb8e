"""The passages of all documents, by keyword and by vector."""
