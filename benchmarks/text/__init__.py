"""Benchmarks of text: exams and conversations."""
