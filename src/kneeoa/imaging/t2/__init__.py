"""Fitting T2 to a multi-echo scan."""
