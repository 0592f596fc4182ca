"""Scoring files and projects, and showing why a result failed."""
