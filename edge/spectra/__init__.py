"""Spectrum files and pre-treatment."""
