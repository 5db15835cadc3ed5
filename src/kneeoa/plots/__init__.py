"""Figures that studies share."""
