"""One-file HTML reports. `page` and `plots` serve any task."""
