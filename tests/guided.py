"""A repository that holds guidance for agents."""

from conftest import Project

from kb import KnowledgeBase


class Guided(Project):
    def __init__(self, root):
        super().__init__(root)
        self.write("kb.toml", 'format = 1\nsources = "auto"\n')
        self.base = KnowledgeBase(self.memories)

    def put(self, files, track=True):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if track:
            self.commit()

    def sources(self):
        return {source.file: source for source in self.base.sources()}

    def told(self, task=None, **about):
        return self.base.context(task, **about).text
