"""The file format: from bytes to fields, and back."""
