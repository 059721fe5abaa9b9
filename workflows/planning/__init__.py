"""Turns a site and experiments into points, estimates and jobs. Nothing here measures."""
