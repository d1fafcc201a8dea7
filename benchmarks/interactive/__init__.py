"""Consultations with a simulated patient, and an agent on a health record."""
