"""Classifiers on plain vectors."""
