"""DICOM, archives, pictures and volumes; side, spacing and orientation."""
