use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::arbitrary::{indexed, object, parsed, text, value};
use super::*;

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
    fn valid_json_is_not_touched_by_mending_or_by_mapping_to_itself(value in value()) {
        let json = Json::trusted(&value.to_string());
        prop_assert_eq!(mend_surrogates(json.to_string()), json.as_str());
        prop_assert_eq!(map_strings(&json, |text| text.into()), json);
    }
}
