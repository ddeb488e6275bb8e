"""Reading shell command lines, without running or expanding anything."""
