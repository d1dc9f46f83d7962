"""The recipe file, and the one inspector that makes every verdict."""
