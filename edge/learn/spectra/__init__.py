"""Teaching and scoring with spectra."""
