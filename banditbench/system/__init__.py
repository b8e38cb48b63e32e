"""This machine: its files, its cache folder and its limits."""
