"""Anyone's own images, and the public radiograph set."""
