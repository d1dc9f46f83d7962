"""Simulated belts: procedural boards and seeds, and the truth about them."""
