"""One package per published study. No study imports another."""
