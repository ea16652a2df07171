"""Spells names and documentation as Java does."""

import re

from common import Api, Entry, respelled, snake_case


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def constant(name: str) -> str:
    return snake_case(name).upper()


def javadoc(api: Api, doc: str, *tags: str) -> str:
    """A comment from the core's Markdown, with options and error kinds as Java spells them."""
    setters = {option["name"] for scope in ("client", "group") for option in api["options"][scope]}
    kinds = "|".join(kind["name"] for kind in api["errorKinds"])
    text = "\n".join([doc.replace("\n\n", "\n\n<p>"), *tags])
    text = re.sub(rf"\b(error|is) `({kinds})`", lambda found: f"{found[1]} `{found[2].upper()}`", text)
    text = respelled(api, text, lambda name: f"set{upper_first(name)}" if name in setters else name)
    text = re.sub("`([^`]+)`", r"{@code \1}", text)
    return "/**\n" + "".join(f" * {line}\n" for line in text.splitlines()) + " */\n"


def is_three_valued(field: Entry) -> bool:
    """An absent flag is false, except a hint: some hints are true unless the server says otherwise."""
    return bool(field["presence"] == "nullable" or field["name"].endswith("Hint"))


def as_phrase(member: Entry) -> tuple[str, str]:
    """What a field or a parameter is, in words that can follow "Returns", and the rest of its documentation."""
    name, doc = member["name"], member["doc"]
    if re.match(r"(The|An?|Its|Each|Every|Those|How|Wh\w+)\b|`", doc):
        first, _, rest = doc.removesuffix(".").partition(". ")
        return lower_first(first), rest and f"{rest}."
    if member["type"] == "boolean" and not is_three_valued(member):
        return f"whether `{name}` is set", doc
    return f"its {name}" if name.islower() else f"its `{name}`", doc
