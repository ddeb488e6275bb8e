def from_guides(workspace, choice, near_misses):
    return []
