"""The lists and pages around the picture."""
