"""Making a calibration profile, from a camera or from photos."""
