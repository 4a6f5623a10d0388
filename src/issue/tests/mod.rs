mod any_text;
mod ledger;
mod reports;

use super::*;
use crate::language::MemoryFiles;

const PYTHON_TESTS: &str = r#"import os
import pytest
from shop.cart import total

@pytest.mark.parametrize("prices,wanted", [([1], 1), ([], 0)])
def test_total(prices, wanted):
    assert total(prices) == wanted
"#;
const GO_TESTS: &str = r#"package shop

func TestValid(t *testing.T) {
	for _, c := range []struct{ code string; ok bool }{{"A1", true}} {
		if Valid(c.code) != c.ok {
			t.Errorf("%s", c.code)
		}
	}
}

func TestSold(t *testing.T) {
	for _, c := range []struct{ code string; ok bool }{{"B2", false}} {
		if Sold(c.code) != c.ok {
			t.Errorf("%s", c.code)
		}
	}
}
"#;

pub fn issue(body: &str) -> IssueText {
    IssueText { body: body.into(), ..IssueText::default() }
}

/// Reads a report on a project named `shop`, with a command of that name.
pub fn reading_of(language: &str, text: &IssueText) -> Reading {
    let names = vec!["shop".to_owned()];
    let project = Project {
        language: crate::language::LanguageId::named(language).unwrap(),
        packages: names.clone(),
        commands: names,
        ..Project::default()
    };
    let source = "class Cart:\n    pass\ndef total(prices):\n    rounded = round(sum(prices), 1)\n    return rounded\n";
    let files = [
        ("shop/cart.py", source),
        ("tests/test_cart.py", PYTHON_TESTS),
        ("cart_test.go", GO_TESTS),
        ("tests.py", "cart = shop.Cart(prices=[])\n"),
    ];
    read(text, &MemoryFiles::new(&files), &[project])
}
