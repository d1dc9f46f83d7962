"""What a station does differently for spectra."""
