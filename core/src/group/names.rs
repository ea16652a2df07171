//! The catalogue's names, `server__tool`, within what model APIs accept: 64 of `[A-Za-z0-9_-]`.
//!
//! A name depends only on the server's and the tool's own, so it is the same in every run, whichever servers answer.

use foldhash::HashSet;

const SEPARATOR: &str = "__";
const LONGEST: usize = 64;
const LONGEST_PREFIX: usize = 32;
const HASH_LENGTH: usize = 9;

/// No prefix contains `__` or ends in `_`, so the first `__` in a name always ends the prefix.
pub(super) fn prefixes(servers: &[&str]) -> Vec<String> {
    let is_fit = |name: &str| !name.contains(SEPARATOR) && !name.ends_with('_');
    fitted(servers, LONGEST_PREFIX, '-', is_fit)
}

pub(super) fn prefixed(prefix: &str, names: &[&str]) -> Vec<String> {
    let fitted = fitted(names, LONGEST - prefix.len() - SEPARATOR.len(), '_', |_| true);
    fitted.into_iter().map(|name| [prefix, SEPARATOR, &name].concat()).collect()
}

pub(super) fn prefix_of(name: &str) -> Option<&str> {
    name.split_once(SEPARATOR).map(|(prefix, _)| prefix)
}

/// A name that fits stays as it is. Any other is cut down, and gets a hash of what it was.
fn fitted(names: &[&str], longest: usize, filler: char, is_fit: impl Fn(&str) -> bool) -> Vec<String> {
    let fits = |name: &&str| {
        (1..=longest).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
            && is_fit(name)
    };
    let mut taken: HashSet<String> = names.iter().copied().filter(fits).map(String::from).collect();
    let mut all: Vec<String> = names.iter().copied().map(String::from).collect();
    // Sorted, so that even a clash of hashes ends the same way in whatever order they are listed.
    let mut unfit: Vec<usize> = (0..names.len()).filter(|&index| !fits(&names[index])).collect();
    unfit.sort_by_key(|&index| names[index]);
    for index in unfit {
        let name = names[index];
        let kept = name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { filler });
        let stem: String = kept.take(longest - HASH_LENGTH).collect();
        let mut candidates = (0..).map(|salt| format!("{stem}{filler}{:08x}", hash(name).wrapping_add(salt)));
        all[index] = candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default();
    }
    all
}

/// FNV-1a, which unlike the standard library's hash will never change.
fn hash(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;
    use proptest::prelude::*;

    use super::*;

    const NAME: &str = "[a_. é-]{0,4}|x{28,70}[_.]?";

    #[test]
    fn names_are_the_same_in_every_release() {
        assert_eq!(prefixes(&["notes", "a b"]), ["notes", "a-b-10a3f9f2"]);
        assert_eq!(prefixed("s", &["read", "a b"]), ["s__read", "s__a_b_10a3f9f2"]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn names_fit_never_collide_and_ignore_order(servers in btree_set(NAME, 1..6), tools in btree_set(NAME, 1..12)) {
            let [servers, tools] = [&servers, &tools].map(|all| all.iter().map(String::as_str).collect::<Vec<_>>());
            let reversed: Vec<_> = tools.iter().copied().rev().collect();
            let mut seen = HashSet::default();
            for prefix in prefixes(&servers) {
                let names = prefixed(&prefix, &tools);
                prop_assert!(prefixed(&prefix, &reversed).iter().rev().eq(&names));
                for name in names {
                    prop_assert!(name.len() <= 64 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)));
                    prop_assert_eq!(prefix_of(&name), Some(&*prefix));
                    prop_assert!(seen.insert(name));
                }
            }
        }
    }
}
