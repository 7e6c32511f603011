"""Measures a judge against labels, and draws the outputs that people should label."""
