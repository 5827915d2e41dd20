"""Reads the JSON that servers and programs send, which is not always quite valid."""

import json
import re
from typing import Any

BYTE_ORDER_MARK = "\ufeff"

# Half of a UTF-16 surrogate pair. JSON can spell one (as \ud83d), but UTF-8 cannot encode it.
_SURROGATE = re.compile("[\ud800-\udfff]")

# `strict=False` allows raw control characters, such as line breaks, inside strings.
_DECODER = json.JSONDecoder(parse_constant=lambda _name: None, strict=False)


def parse_json(text: str) -> Any:
    """Return the value that `text` holds, or raise ValueError if it is not JSON.

    NaN and the infinities, which JSON does not have, become None.
    """
    try:
        return _DECODER.decode(text.removeprefix(BYTE_ORDER_MARK))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def repair_surrogates(value: Any) -> Any:
    """Return a string, list or dictionary in which all the text can be encoded as UTF-8.

    A stream can split a character such as an emoji between two chunks, each with half of a UTF-16
    surrogate pair. Halves that stand side by side are joined, and a lone half becomes U+FFFD.
    """
    if isinstance(value, str) and _SURROGATE.search(value):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, list):
        return [repair_surrogates(element) for element in value]
    if isinstance(value, dict):
        return {repair_surrogates(key): repair_surrogates(inner) for key, inner in value.items()}
    return value
