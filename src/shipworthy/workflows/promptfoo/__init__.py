"""Converts a promptfoo config into a contract and cases."""
