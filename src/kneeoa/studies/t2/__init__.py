"""Cartilage T2 across a whole cohort (Razmjoo et al. 2021)."""
