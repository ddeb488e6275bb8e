"""The groups of operations, joined."""

from kb.base.checking import Checking
from kb.base.exchanging import Exchanging
from kb.base.extracting import Extracting
from kb.base.inspecting import Inspecting
from kb.base.recalling import Recalling
from kb.base.usage import Usage


class KnowledgeBase(Checking, Exchanging, Extracting, Recalling, Usage, Inspecting):
    """A folder of memories, and the user's global ones, in this process. It sees edits by hand as they are made.

    It is safe to share between threads, and to use beside the daemon and other processes. Close it when done, or use
    it in a `with` block.
    """
