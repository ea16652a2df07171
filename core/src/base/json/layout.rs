//! Where an object's parts lie in its text, so that nothing has to be scanned twice.

use std::ops::Range;

use super::{Items, Members, span};

#[derive(Clone)]
pub(super) struct Member {
    pub key: Range<usize>,
    pub value: Range<usize>,
}

/// The members of the objects in one array.
#[derive(Clone)]
pub(super) struct ItemIndex {
    pub array: Range<usize>,
    pub members: Vec<Option<Vec<Member>>>,
}

/// Where an object and its members lie in a larger text.
pub(crate) struct Layout {
    pub(super) extent: Option<Range<usize>>,
    pub(super) members: Vec<Member>,
    pub(super) items: Option<Box<ItemIndex>>,
}

impl Members<'_> {
    /// `items` are those of one of the members.
    pub(crate) fn layout(&self, items: Option<Items>, source: &str) -> Layout {
        let items = items.map(|Items { array, members }| {
            let members = members.into_iter().map(|item| Some(item?.spans(source))).collect();
            Box::new(ItemIndex { array: span(source, array), members })
        });
        Layout { extent: self.extent(source), members: self.spans(source), items }
    }

    fn spans(&self, source: &str) -> Vec<Member> {
        let mut members = Vec::with_capacity(self.0.len() + 1);
        members.extend(self.0.iter().map(|(key, value)| Member { key: span(source, key), value: span(source, value) }));
        members
    }
}

pub(super) fn view<'a>(members: &[Member], text: &'a str) -> Members<'a> {
    Members(members.iter().map(|member| (&text[member.key.clone()], &text[member.value.clone()])).collect())
}
