"""Data sets, teaching and evaluation."""
