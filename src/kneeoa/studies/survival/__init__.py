"""Time to knee replacement, which the first study names as future work."""
