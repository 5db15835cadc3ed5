"""Knee replacement and KL grade from one radiograph (Leung et al., Radiology 2020)."""
