"""The Osteoarthritis Initiative, as ASCII, SAS or NDA packages."""
