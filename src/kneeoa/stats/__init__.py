"""Discrimination, agreement and regression."""
