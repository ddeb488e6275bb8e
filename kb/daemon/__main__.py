"""`python -m kb.daemon FOLDER`: how a client starts the daemon."""

import sys

from kb.daemon.server import serve

serve(sys.argv[1])
