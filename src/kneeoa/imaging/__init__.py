"""Images turned into network input."""
