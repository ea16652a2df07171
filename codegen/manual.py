"""Fills in the tables of docs/options.md, each between two comments that name its scope and section."""

import re

from common import ROOT, Api, Entry, Files, default_text, snake_case

PAGE = "docs/options.md"
TABLE = re.compile(r"(<!-- generated: (\w+) (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def row(option: Entry) -> str:
    summary = option["doc"].partition("\n\n")[0]
    return f"| `{snake_case(option['name'])}` | {default_text(option) or ''} | {summary} |\n"


def generate(api: Api) -> Files:
    def table(found: re.Match[str]) -> str:
        start, scope, section, end = found.groups()
        rows = [row(option) for option in api["options"][scope] if option["section"] == section]
        return f"{start}| Option | Default | Meaning |\n|---|---|---|\n{''.join(rows)}\n{end}"

    page = (ROOT / PAGE).read_text(encoding="utf-8")
    shown = {section for _, scope, section, _ in TABLE.findall(page) if scope == "client"}
    if missing := {option["section"] for option in api["options"]["client"]} - shown:
        raise SystemExit(f"{PAGE} needs a table for these sections: {', '.join(sorted(missing))}")
    return {PAGE: TABLE.sub(table, page)}
