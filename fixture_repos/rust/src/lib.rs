//! Shortens text to fit a column.

/// Returns `text` in at most `width` characters, with an ellipsis where it was cut.
pub fn clip(text: &str, width: usize) -> String {
    if text.chars().count() <= width {
        return text.to_owned();
    }
    let Some(kept) = width.checked_sub(1) else {
        return String::new();
    };
    let head = &text[..kept];
    format!("{}…", head.trim_end())
}

#[cfg(test)]
mod tests {
    use super::clip;

    #[test]
    fn keeps_text_that_fits() {
        assert_eq!(clip("café", 4), "café");
    }

    #[test]
    fn cuts_longer_text() {
        assert_eq!(clip("hello world", 7), "hello…");
    }

    #[test]
    fn nothing_fits_in_no_width() {
        assert_eq!(clip("hello", 0), "");
    }
}
