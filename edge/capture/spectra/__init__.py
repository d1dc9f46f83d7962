"""Sources of spectra."""
