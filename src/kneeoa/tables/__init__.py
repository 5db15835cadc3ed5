"""The canonical tables and their Great Expectations suites."""
