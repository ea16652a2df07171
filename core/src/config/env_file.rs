//! An `envFile`, read as editors' MCP hosts read it. The dotenv crates would take the `$` in a password for a variable,
//! and refuse spaces and Windows paths that have no quotes.

/// The error is the number of a line that cannot be read.
pub(crate) fn parse(text: &str) -> Result<Vec<(String, String)>, usize> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let (mut pairs, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let line_number = || text[..text.len() - rest.len()].split('\n').count();
        let (line, mut after) = rest.split_once('\n').unwrap_or((rest, ""));
        if !line.starts_with('#') {
            let (name, value) = line.split_once('=').ok_or_else(line_number)?;
            let start = rest[line.len() - value.len()..].trim_start_matches([' ', '\t']);
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            if name.is_empty() || name.contains(char::is_whitespace) {
                return Err(line_number());
            }
            let value = match start.chars().next() {
                Some(quote @ ('"' | '\'' | '`')) => {
                    let (value, tail) = quoted_value(&start[1..], quote).ok_or_else(line_number)?;
                    after = tail;
                    value
                }
                _ => value
                    .split(" #")
                    .next()
                    .and_then(|value| value.split("\t#").next())
                    .unwrap_or_default()
                    .trim()
                    .into(),
            };
            pairs.push((name.into(), value));
        }
        rest = after.trim_start();
    }
    Ok(pairs)
}

/// The value, which may span lines, and what follows its last line.
fn quoted_value(text: &str, quote: char) -> Option<(String, &str)> {
    let line_from = |at: usize| text[at..].split('\n').next().unwrap_or_default();
    let closes =
        |end: &usize| line_from(end + 1).trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| next == '#');
    let is_bare =
        |at: &usize| quote != '"' || text[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
    let on_first_line = || line_from(0).match_indices(quote).map(|(at, _)| at);
    // A value can span lines only if the very next quote closes it. Otherwise an unclosed value would swallow the next
    // variable.
    let on_later_line = || {
        let next = text.match_indices(quote).map(|(at, _)| at).find(is_bare);
        next.filter(|end| closes(end) && !line_from(end + 1).contains(quote))
    };
    // The last resort is for a Windows path that ends in a backslash.
    let end =
        on_first_line().filter(is_bare).find(closes).or_else(on_later_line).or_else(|| on_first_line().find(closes))?;
    let value = if quote == '"' { text[..end].replace("\\n", "\n").replace("\\\"", "\"") } else { text[..end].into() };
    Some((value, text[end..].split_once('\n').map_or("", |(_, after)| after)))
}
