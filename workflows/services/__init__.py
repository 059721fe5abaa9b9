"""What a sweep, a test or a benchmark can start: a site's programs, an XRootD origin, and latency on a link."""

from .origin import origin
from .relay import delayed

__all__ = ["delayed", "origin"]
