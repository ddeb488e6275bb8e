"""Reads other tools' rules, notes and databases as memories. No reader writes anything."""
