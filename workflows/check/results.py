"""What a check can come to."""

from dataclasses import dataclass

PASSED, REFUSED, NOT_TRIED, FAILED = "passed", "refused", "not tried", "failed"


@dataclass(frozen=True)
class Finding:
    """`detail` and `remedy` name no path or host. `message` is another program's own text, and may."""

    status: str
    detail: str
    remedy: str = ""
    message: str = ""


def passed(detail: str) -> Finding:
    return Finding(PASSED, detail)
