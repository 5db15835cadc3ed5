"""The report, the quality-control page and W&B."""
