"""`KnowledgeBase`, the one core behind every interface. Each module here adds one group of operations to it."""
