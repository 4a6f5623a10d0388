//! What is added to a snippet.

use crate::language::python::{Python, complete};
use crate::language::{Cell, Drive, Language, MemoryFiles, Snippet};

fn added(code: &str) -> Vec<String> {
    let files = MemoryFiles::new(&[
        ("README.md", ">>> import shop as sp\n"),
        ("shop/__init__.py", "from .cart import Cart\nfrom .tax import *\n"),
        ("shop/cart.py", "from typing import List\nclass Cart: pass\ndata = 1\n"),
        ("shop/tax.py", "def vat(): pass\n"),
        ("shop/json.py", "def dumps(): pass\n"),
        ("shop/text.py", "class Text: pass\ndef plural(word): pass\n"),
    ]);
    let snippet = Snippet { cells: vec![Cell { code: code.into(), echo: false }], ..Snippet::default() };
    Python.program(&files, &snippet, &Drive::default()).added_lines
}

#[test]
fn missing_names_come_from_the_project_before_the_standard_library() {
    for (code, line) in [
        ("Cart()", "from shop import Cart"),
        ("vat()", "from shop import vat"),
        ("Text('a')", "from shop.text import Text"),
        ("text.plural('a')", "from shop import text"),
        ("shop.text.plural('a')", "import shop.text"),
        ("sp.Cart()", "import shop as sp"),
        ("json.dumps(1)", "import json"),
        ("datetime.now()", "from datetime import datetime"),
        ("datetime.date(1, 1, 1)", "import datetime"),
        ("x: List[int] = print(1)", "from typing import List"),
    ] {
        assert_eq!(added(code), [line], "{code}");
    }
}

#[test]
fn bound_names_and_the_reporters_own_variables_are_not_imported() {
    for code in [
        "print(data, text.upper())",
        "for Text, (vat, *Cart) in []: Text(vat(Cart()))",
        "with open('a') as json: json.read()",
        "print(lambda Cart, vat=1, *Text: vat(Cart, Text), Path=1)",
        "from other import *\nCart()",
    ] {
        assert_eq!(added(code), [""; 0], "{code}");
    }
}

#[test]
fn what_is_only_defined_is_called() {
    assert_eq!(added("def helper(): pass\ndef show(): helper()"), ["show()"]);
    assert_eq!(added("async def show(): pass"), ["import asyncio", "asyncio.run(show())"]);
    assert_eq!(added("print(1)\ndef test_a(): pass\ndef other(): pass"), ["test_a()"]);
    assert!(added("def test_a(tmp_path): pass")[2].contains("pytest.main"));
    assert!(added("import unittest\nclass A(unittest.TestCase): pass")[2].contains("unittest.main"));
    assert_eq!(added("def unrelated(): pass\nprint(1)"), [""; 0]);
}

#[test]
fn definitions_alone_try_nothing() {
    assert!(complete::only_defines("import shop\nLIMIT = 3\ndef total(cart):\n    return cart.total()"));
    assert!(complete::only_defines("# nothing"));
    assert!(!complete::only_defines("import shop"));
    assert!(!complete::only_defines("class Mine(shop.Cart): pass"));
    assert!(!complete::only_defines("cart = shop.Cart()"));
}
