"""MedSPOT: pointing at controls in medical imaging software."""
