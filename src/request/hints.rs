//! What a maintainer adds to a report: its date, and which result is the wrong one.

use jiff::Timestamp;

const DAY_LENGTH: usize = "2024-03-01".len();

/// A day stands for its last second, in UTC.
pub(super) fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    let read = if text.len() == DAY_LENGTH { format!("{text}T23:59:59Z").parse() } else { text.parse() };
    read.map_err(|_| "give a day such as 2024-03-01, or a time with its offset such as 2024-03-01T14:30:00Z")
}

/// A time stands for its day, in UTC.
pub(super) fn day(text: &str) -> Result<jiff::civil::Date, &'static str> {
    let day = jiff::tz::TimeZone::UTC.to_datetime(moment(text)?).date();
    if day.year() < 1970 { Err("give a day after 1970, such as 2024-03-01") } else { Ok(day) }
}

pub(super) fn result(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("give the result as it is printed") } else { Ok(text.into()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_a_day_or_a_time_with_its_offset() {
        for (text, meant) in [
            (" 2024-02-29\r\n", "2024-02-29T23:59:59Z"),
            ("2024-03-01T01:30:00+02:00", "2024-02-29T23:30:00Z"),
            ("2024-03-01 14:30:00z", "2024-03-01T14:30:00Z"),
        ] {
            assert_eq!(moment(text).unwrap().to_string(), meant);
        }
        for text in ["", "yesterday", "2023-02-29", "01/03/2024", "24-03-01", "2024-03-01T14:30:00"] {
            assert!(moment(text).is_err(), "{text}");
        }
    }
}
