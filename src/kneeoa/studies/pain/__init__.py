"""Structural findings and pain severity (Zhao et al. 2024)."""
