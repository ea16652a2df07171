use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::arbitrary::{indexed, object, parsed, text, value};
use super::*;
use crate::base::error::ErrorKind;

#[test]
fn an_integer_is_read_however_it_is_written() {
    for written in ["7", "7.0", "0.7e1", r#""7""#] {
        assert_eq!(integer(written), Some(7), "{written}");
    }
    assert_eq!(integer("9007199254740993"), Some(9_007_199_254_740_993));
    for other in ["7.5", "1e300", "1e999", "null", r#""NaN""#, r#""inf""#, r#""""#, "[7]"] {
        assert_eq!(integer(other), None, "{other}");
    }
}

#[test]
fn of_two_equal_keys_the_last_counts_however_it_is_spelled() {
    let text = r#"{"name": 1, "n\u0061me": 2, "gone": 3, "gone": null}"#;
    let (members, mut object) = (Members::of(text), indexed(text));
    assert_eq!((members.get("name"), members.get("gone")), (Some("2"), None));
    assert_eq!((object.get("name"), object.get("gone")), (Some("2"), None));
    object.remove("name");
    assert_eq!(object.get("name"), None);
}

#[test]
fn a_number_out_of_range_hides_no_other_element() {
    let names: Vec<_> =
        objects(r#"[{"name":"a"}, 1e999, {"name":"b"}]"#).filter_map(|one| one.string("name")).collect();
    assert_eq!(names, ["a", "b"]);
}

#[test]
fn a_deep_or_long_value_hides_nothing_after_it() {
    let (deep, long) = ("[".repeat(250) + &"]".repeat(250), "9".repeat(5000));
    let item = format!(r#"{{"deep": {deep}, "long": {long} , "name": "a"}}"#);
    let mut results = Vec::new();
    crate::wire::decode(format!(r#"{{"result": {{"tools": [{item}, {deep}, {item}], "more": 1}}, "id": 1}}"#), |it| {
        results.push(it)
    });
    let [crate::wire::Message::Response { id: Some(1), outcome: Ok(result) }] = &results[..] else {
        panic!("no result")
    };
    assert_eq!(result.get("more"), Some("1"));
    for result in [result, &result.without_item_index()] {
        let items = result.items("tools");
        let fields =
            items.iter().map(|item| item.as_ref().map(|item| ["deep", "long", "name"].map(|key| item.get(key))));
        let whole = Some([Some(&*deep), Some(&*long), Some(r#""a""#)]);
        assert!(fields.eq([whole, None, whole]));
    }
}

#[test]
fn a_list_is_whole_whether_or_not_it_is_short_enough_to_index() {
    for count in [9_999, 10_000, 10_001] {
        let (items, mut found) = (vec![r#"{"a":1}"#; count].join(","), 0);
        crate::wire::decode(format!(r#"{{"id":1,"result":{{"tools":[{items}],"more":[{{}}]}}}}"#), |message| {
            let crate::wire::Message::Response { outcome: Ok(result), .. } = message else { return };
            found = result.items("tools").iter().flatten().filter(|item| item.get("a") == Some("1")).count();
        });
        assert_eq!(found, count);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn an_object_agrees_with_a_full_parser_through_any_edits(
        mut model in object(),
        edits in vec((text(), proptest::option::of(value())), 0..6),
    ) {
        let mut object = indexed(format!(" {model:#}\n"));
        for (key, value) in edits {
            if let Some(value) = value {
                object.set_raw(&key, &value.to_string());
                model[key] = value;
            } else {
                object.remove(&key);
                model.as_object_mut().unwrap().remove(&key);
            }
        }
        prop_assert_eq!(&parsed(&object), &model);
        prop_assert_eq!(object.len(), model.as_object().unwrap().len());
        for (key, value) in model.as_object().unwrap() {
            prop_assert_eq!(&parse::<Value>(object.get(key).unwrap_or("null")).unwrap(), value);
        }
    }

    #[test]
    fn the_limit_on_nesting_is_exact_wherever_the_nesting_is(
        levels in prop_oneof![190..210_usize, MAX_DEPTH - 3..MAX_DEPTH + 4],
        are_objects in vec(any::<bool>(), MAX_DEPTH + 4),
        key in select(&["content", "structuredContent"][..]),
        decoy in text(),
        is_batch: bool,
    ) {
        let decoy = quoted(&(decoy + "[{"));
        let inside = are_objects[2..levels].iter().fold("[]".to_owned(), |inner, &is_object| {
            if is_object { format!("{{{decoy}:{inner}}}") } else { format!("[{decoy},{inner},{{}}]") }
        });
        let object = format!(r#"{{"{key}":{inside}}}"#);
        let expected = (levels > MAX_DEPTH).then_some(ErrorKind::Limit);
        prop_assert_eq!(JsonObject::from_text(&*object, "it").err().map(|error| error.kind()), expected);
        let (raw, tree) = (Json::trusted(&object), parse::<Value>(&object).unwrap());
        prop_assert_eq!(written(raw, MAX_DEPTH, "it").err().map(|error| error.kind()), expected);
        prop_assert_eq!(written(tree, MAX_DEPTH, "it").err().map(|error| error.kind()), expected);

        let message = format!(r#"{{"result":{object},"id":7}}"#);
        let mut refusals = Vec::new();
        crate::wire::decode(if is_batch { format!("[{message}]") } else { message }, |message| match message {
            crate::wire::Message::Mangled { id: 7, cause } => refusals.push(Some(cause.to_error("it").kind())),
            crate::wire::Message::Response { id: Some(7), outcome: Ok(_) } => refusals.push(None),
            _ => {}
        });
        prop_assert_eq!(refusals, [expected]);
    }

    #[test]
    fn escapes_are_mended_as_utf16_would_be(units in vec(select(&[0xd83d_u16, 0xde00, 0xdbff, 0x5c, 0x75][..]), 0..8)) {
        let escape = |(at, unit): (usize, &u16)| match unit {
            0x5c => r"\\".to_owned(),
            _ if at % 3 == 0 => format!(r"\u{unit:04X}"),
            _ => format!(r"\u{unit:04x}"),
        };
        let escaped: String = units.iter().enumerate().map(escape).collect();
        let mended = mend_surrogates(format!("\"{escaped}\""));
        prop_assert_eq!(parse::<String>(&mended).unwrap(), String::from_utf16_lossy(&units));
    }

    #[test]
    fn a_string_is_the_same_wherever_it_is_cut(
        parts in vec(select(&["a", "u", "d", "é", "😀", r"\\", r"\n", r#"\""#, r"\u00e9", r"\ud83d\uDE00"][..]), 0..40),
        size in 1..20_usize,
    ) {
        let inside = parts.concat();
        prop_assert_eq!(pieces(&inside, size).collect::<Option<String>>(), parse(&format!("\"{inside}\"")).ok());
    }

    #[test]
    fn a_damaged_object_is_taken_exactly_if_a_full_parser_takes_it(
        object in object(),
        place: prop::sample::Index,
        put in select(&["", ",", ":", "]", "}", "{", "\"", "\\", "0", "-", ".", "e", " ", "\n", "NaN"][..]),
    ) {
        let mut text = object.to_string();
        let (at, letter) = text.char_indices().nth(place.index(text.chars().count())).unwrap();
        text.replace_range(at..at + letter.len_utf8(), put);
        let is_object = text.starts_with('{') && parse::<&RawValue>(&text).is_ok();
        prop_assert_eq!(JsonObject::from_text(&*text, "it").is_ok(), is_object, "{}", text);
    }

    #[test]
    fn valid_json_is_not_touched_by_mending_or_by_mapping_to_itself(value in value()) {
        let json = Json::trusted(&value.to_string());
        prop_assert_eq!(mend_surrogates(json.to_string()), json.as_str());
        prop_assert_eq!(map_strings(&json, |text| text.into()), json);
    }
}
