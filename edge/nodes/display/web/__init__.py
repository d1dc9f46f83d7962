"""What the page asks for: a file of routes for each view."""
