"""What is wrong with this machine and its station, and how to cure it."""
