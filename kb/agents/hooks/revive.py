"""Run by a hook, with a memory folder, to do what it has no time to wait for: starting or replacing the daemon."""

import sys

from kb.daemon import lifecycle
from kb.daemon.client import Client


def revive(folder: str) -> None:
    client = Client(folder)
    if client.may_use_daemon:
        try:
            client.ask("ping", {}, 3)
            return
        except TimeoutError:
            lifecycle.stop(client.address, politely=False)
        except OSError:
            pass  # There is none, or an outdated one is on its way out. `start` waits for it to go.
        if lifecycle.start(folder, client.address):
            return

    from kb.daemon.transcripts import TranscriptQueue
    from kb.knowledge_base import KnowledgeBase
    from kb.rpc.operations import operations_of

    with KnowledgeBase(folder) as base:
        TranscriptQueue(base.state_folder).work(operations_of(base))


if __name__ == "__main__":
    revive(sys.argv[1])
