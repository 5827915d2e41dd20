"""Names that are safe as file names, and run ids."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

RUN_ID = re.compile(r"(\d{8}-\d{6}-\d{3})-[0-9a-f]{8}")

_STAMP = "%Y%m%d-%H%M%S-%f"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d|index|readme)(\.|$)")
_LONGEST = 48


@lru_cache(maxsize=32_768)
def safe_name(name: str) -> str:
    """A file name on Linux, macOS and Windows. One that had to change gains a hash, to stay distinct."""
    slug = re.sub(r"[^a-z0-9._-]+", "-", name.lower())[:_LONGEST].strip("._-")
    if slug == name and not _RESERVED.match(slug):
        return slug
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{slug.replace('.', '-')}-{digest}".lstrip("-")


def new_run_id(now: datetime, existing: Iterable[str]) -> str:
    """UTC time and a random part. It sorts after `existing` even if this machine's clock is behind."""
    stamps = [match[1] for run_id in existing if (match := RUN_ID.fullmatch(run_id))]
    moment = now.astimezone(UTC)
    if stamps:
        latest = datetime.strptime(max(stamps), _STAMP).replace(tzinfo=UTC)
        moment = max(moment, latest + timedelta(milliseconds=1))
    return f"{moment.strftime(_STAMP)[:-3]}-{secrets.token_hex(4)}"
