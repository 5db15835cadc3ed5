"""Parameters, provenance, the parallel map, the scratch cache and errors."""
