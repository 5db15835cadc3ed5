"""Snapshots, and downloads turned into the canonical tables."""
