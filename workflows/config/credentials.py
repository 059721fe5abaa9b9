"""Recognises passwords and tokens, so that they stay out of command lines, plans, records and logs."""

import os
import re
from collections.abc import Iterable, Mapping

# A variable that only says where a credential lies is none itself.
_NAME = re.compile(
    r"(?!.*_(FILE|PATH|DIR|URL)$|X509_)(.*(TOKEN(?!I)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS)_?KEY).*|.*_PASS)",
    re.IGNORECASE,
)
_IN_URL = re.compile(
    r"://[^/@]*:[^/@]*@|(?:https?|davs?)://[^/@]*@|://.*[?&][^=&]*(auth|token|sig|secret|pass|credential|key|jwt|ticket)",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(r"""\b(\w+)=["']?([^\s"';]+)""")
# A shorter value is a word such as `none`, which other text has too.
_LEAST_LENGTH = 8
REFUSAL = "has a password or token, which would reach plans, records and logs; set it in the environment"


def is_secret(variable: str) -> bool:
    return bool(_NAME.fullmatch(variable))


def is_in_url(text: str) -> bool:
    return bool(_IN_URL.search(text))


def holds_secret(text: str) -> bool:
    """Whether `text` has a URL with a credential, takes one from a variable, or gives a variable one."""
    names = [*re.findall(r"\$\{?(\w+)", text.replace("$$", "")), *re.findall(r"(?<![^\s=,])(\w+)=.", text)]
    return is_in_url(text) or any(map(is_secret, names))


def masked(data: bytes, variables: Mapping[str, str], script: Iterable[str] = ()) -> bytes:
    """Has a star for each byte of a credential that is among `variables`, or that a line of `script` assigns."""
    pairs = [*variables.items(), *(pair for line in script for pair in _ASSIGNMENT.findall(line))]
    found = {os.fsencode(value) for name, value in pairs if is_secret(name) and len(value) >= _LEAST_LENGTH}
    for secret in sorted(found, key=len, reverse=True):
        data = data.replace(secret, b"*" * len(secret))
    return data
