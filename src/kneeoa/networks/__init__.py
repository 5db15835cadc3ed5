"""Networks that studies share: the knee finder and the landmark network."""
