"""From pixels to masks, features and overlays."""
