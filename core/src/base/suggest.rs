//! What a mistyped name was meant to be.

/// Longer names are skipped. A comparison takes time for the product of both lengths, and the server chooses one.
const LONGEST_NAME: usize = 512;

/// The one of `names` that `typed` most likely stands for, if any is close enough.
pub fn closest_name<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = plain(typed);
    let allowed = (typed.chars().count() / 3).min(3);
    (names.into_iter().filter(|name| name.len().max(typed.len()) <= LONGEST_NAME))
        .map(|name| (strsim::osa_distance(&typed, &plain(name)), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Makes `dryRun`, `dry-run` and `dry_run` the same.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(['-', '_'], "")
}
