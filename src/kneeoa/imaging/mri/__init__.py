"""Grids, masks and registration for MRI volumes."""
