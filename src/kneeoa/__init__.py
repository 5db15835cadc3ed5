"""Data-versioned knee-osteoarthritis research."""
