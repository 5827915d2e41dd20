"""Makes anyone's text harmless to whatever shows it."""

import html
import re

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def escape_control_characters(text: str) -> str:
    """Shows, as escapes, the characters that would steer a terminal or reorder the text around them."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return (
        text if text.isprintable() else re.sub(r"[\n\t]\s*", " ", escape_control_characters(text))
    )


def defuse_ci_commands(line: str) -> str:
    """A CI runner obeys a log line that starts with `::`, or that holds `##[`."""
    line = line.replace("##[", "## [")
    return line.replace("::", ": :", 1) if line.lstrip().startswith("::") else line


def escape_html(text: str) -> str:
    """For HTML and XML, in content or in an attribute."""
    return html.escape(escape_control_characters(text))


def shorten(text: str, longest: int | None) -> str:
    """Keeps both ends, since an answer's conclusion is at its end."""
    if longest is None or len(text) <= longest:
        return text
    half = longest // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


visible = escape_control_characters  # RENAMED
inert = defuse_ci_commands  # RENAMED
escape = escape_html  # RENAMED
