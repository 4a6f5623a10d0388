//! Puts the settings in a manifest back as they were, and leaves the rest of it as it is.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// Says of a path of keys whether it is a setting. `None` leaves that to the keys below it.
pub type IsSetting<'a> = &'a dyn Fn(&[&str]) -> Option<bool>;

/// `None` if no setting differs, or a side cannot be read.
pub fn json_with_settings_of(before: &str, after: &str, is_setting: IsSetting) -> Option<String> {
    Some(format!("{:#}\n", mended(&before.parse().ok()?, after.parse().ok()?, is_setting)?))
}

pub fn toml_with_settings_of(before: &str, after: &str, is_setting: IsSetting) -> Option<String> {
    toml::to_string(&mended(&toml::from_str(before).ok()?, toml::from_str(after).ok()?, is_setting)?).ok()
}

fn mended(before: &Value, mut after: Value, is_setting: IsSetting) -> Option<Value> {
    restore(before, after.as_object_mut()?, &[], is_setting).then_some(after)
}

/// Whether anything had to be put back.
fn restore(before: &Value, after: &mut Map<String, Value>, above: &[&str], is_setting: IsSetting) -> bool {
    let keys: BTreeSet<String> =
        before.as_object().into_iter().flat_map(Map::keys).chain(after.keys()).cloned().collect();
    let mut has_changed = false;
    for key in keys.iter().filter(|key| before.get(key) != after.get(*key)).cloned().collect::<Vec<_>>() {
        let path = [above, &[key.as_str()]].concat();
        has_changed |= match (is_setting(&path), before.get(&key)) {
            (Some(false), _) => false,
            (Some(true), None) => after.shift_remove(&key).is_some(),
            (Some(true), Some(old)) => {
                after.insert(key.clone(), old.clone());
                true
            }
            (None, _) => {
                let table = after.entry(&key).or_insert_with(|| Map::new().into()).as_object_mut();
                table.is_some_and(|table| restore(&before[&key], table, &path, is_setting))
            }
        };
    }
    has_changed
}
