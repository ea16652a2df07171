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
    let closes = |end: &usize| {
        text[end + 1..].trim_start_matches([' ', '\t']).chars().next().is_none_or(|next| matches!(next, '\n' | '#'))
    };
    let end = text.match_indices(quote).map(|(at, _)| at).find(closes)?;
    let value = if quote == '"' { text[..end].replace("\\n", "\n").replace("\\\"", "\"") } else { text[..end].into() };
    Some((value, text[end..].split_once('\n').map_or("", |(_, after)| after)))
}
