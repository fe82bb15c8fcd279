"""Keep contact details out of what we quote."""

import regex

_ADDRESS_LETTER = r"[[\w]--[\p{Han}\p{Hiragana}\p{Katakana}]]"
EMAIL = (
    rf"(?<![{_ADDRESS_LETTER}.%+'!=\-])[{_ADDRESS_LETTER}.%+'!=\-]++@[{_ADDRESS_LETTER}\-]++"
    rf"(?:\.[{_ADDRESS_LETTER}\-]++)*+"
)
_EMAIL = regex.compile(f"(?V1){EMAIL}")
_NUMBER = regex.compile(r"\+?\(?\d(?:[\s().\p{Pd}/−]{0,3}+\d){4,}+")
_DATE = regex.compile(r"\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}|(?:19|20)\d\d\p{Pd}(?:19|20)?\d\d")


def masked(text: str) -> str:
    """Email addresses, phone numbers and runs of five digits or more give way to a placeholder."""
    return _NUMBER.sub(_masked_number, _EMAIL.sub("[email]", text))


def _masked_number(match: regex.Match) -> str:
    return match[0] if _DATE.fullmatch(match[0]) else "[number]"
