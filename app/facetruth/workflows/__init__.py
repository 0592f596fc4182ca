"""Whole jobs, with progress and cancelling, shared by the window and the command line."""
