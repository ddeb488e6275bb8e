"""The groups of operations, joined."""

from kb.base.diffing import Diffing
from kb.base.exchanging import Exchanging
from kb.base.extracting import Extracting
from kb.base.guarding import Guarding
from kb.base.inspecting import Inspecting
from kb.base.linting import Linting
from kb.base.recalling import Recalling
from kb.base.staleness import Staleness
from kb.base.usage import Usage


class KnowledgeBase(Linting, Diffing, Guarding, Staleness, Exchanging, Extracting, Recalling, Usage, Inspecting):
    """A folder of memories, and the user's global ones, in this process. It sees edits by hand as they are made.

    It is safe to share between threads, and to use beside the daemon and other processes. Close it when done, or use
    it in a `with` block.
    """
