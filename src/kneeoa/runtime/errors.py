"""Failures that a user can act on. The command line prints these without a traceback."""


class InputError(Exception):
    """Bad input. The message says what was expected, what was found and what to do."""


class NotRun(Exception):
    """A stage is switched off or lacks its inputs. The message is the reason it records."""
