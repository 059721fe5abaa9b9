"""Reads and checks what people write: sites, experiments and the options of a sweep."""
