"""`edge bench`: every stage and method timed on generated frames, and two machines side by side."""
