"""The display node: one page to watch the line, look back, correct it and teach it."""
