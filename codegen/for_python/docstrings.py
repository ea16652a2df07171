"""The core's documentation as docstrings."""

import textwrap

LINE_LENGTH = 120
QUOTES = '"""'


def docstring(doc: str, depth: int = 1) -> str:
    """The lines of a docstring that is indented `depth` levels, or nothing if there is no documentation."""
    if not doc:
        return ""
    indent = "    " * depth
    if "\n" not in doc and len(indent + QUOTES + doc + QUOTES) <= LINE_LENGTH:
        return f"{indent}{QUOTES}{doc}{QUOTES}\n"
    # One line, whose closing quotes do not fit, is wrapped early so that the formatter does not join them to it.
    width = LINE_LENGTH - len(QUOTES)
    paragraphs = [
        textwrap.fill(paragraph, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
        for paragraph in (QUOTES + doc).split("\n\n")
    ]
    return "\n\n".join(paragraphs) + f"\n{indent}{QUOTES}\n"
