"""Runs each contender against one cheap server, and reports what it cost. See ../README.md."""
