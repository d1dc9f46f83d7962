"""The simulated belt: procedural boards and their ground truth."""
