"""The built-in change detectors."""
