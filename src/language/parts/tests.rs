use super::*;
use crate::search::reduce::{Passes, Reduction};

/// What is left when every sound cut is made that keeps all of `needed`.
fn smallest(grammar: Grammar, code: &str, needed: &[&str], passes: impl Fn(&[String]) -> Passes) -> String {
    let mut best = vec![code.to_owned()];
    let mut reduction = Reduction::new(best.clone(), passes);
    while let Some(candidate) = reduction.ask() {
        if is_sound(grammar, &best, &candidate.texts) && needed.iter().all(|part| candidate.texts[0].contains(part)) {
            best.clone_from(&candidate.texts);
            reduction.tell(vec![candidate]);
        }
    }
    best.concat()
}

fn by_syntax(grammar: Grammar, code: &str, needed: &[&str]) -> String {
    smallest(grammar, code, needed, |texts| of_code(grammar, 0, texts))
}

fn with_care(grammar: Grammar, code: &str, needed: &[&str]) -> String {
    smallest(grammar, code, needed, |texts| vec![bystanders(grammar, texts, &[], &["shop".into()])])
}

#[test]
fn python_loses_statements_wrappers_arguments_and_elements() {
    let code = "import os\nfrom shop import total, tax\n# é\nitems = [1, 2, None, 4]  # mine\nif os.name:\n    print('hi')\n    print(total(items, round=True))\n";
    let left = by_syntax(Grammar::of_path("a.py").unwrap(), code, &["total(items", "None", "items ="]);
    assert_eq!(left, "from shop import total\nitems = [None]\ntotal(items)\n");
}

#[test]
fn javascript_loses_properties_and_the_lines_of_a_string() {
    let code = "const { a, parse } = require('shop');\ntry {\n  parse(`x\nbad\ny`, {\n    deep: true,\n    loose: 1,\n  }).map(a);\n} catch {}\n";
    let left = by_syntax(Grammar::of_path("a.js").unwrap(), code, &["parse(`", "bad", "loose", "'shop'"]);
    assert_eq!(left, "const { parse } = require('shop');\nparse(`bad\n`, {\n  loose: 1,\n});\n");
}

#[test]
fn rust_loses_items_with_their_attributes_and_the_arguments_of_macros() {
    let code = "#[derive(Debug)]\nstruct A;\nfn main() {\n    let a = A;\n    shop::sum(vec![1, -2, 3]);\n    println!(\"{a:?}\");\n}\n";
    assert_eq!(
        by_syntax(Grammar::of_path("a.rs").unwrap(), code, &["sum(", "-2"]),
        "fn main() {\n    shop::sum(vec![-2]);\n}\n"
    );
}

#[test]
fn go_loses_a_loop_around_its_body() {
    let code = "package main\nfunc main() {\n\tx := 1\n\tfor {\n\t\tprintln(x)\n\t\tshop.Sum([]int{1, 0, 3})\n\t}\n}\n";
    let left = by_syntax(Grammar::of_path("a.go").unwrap(), code, &["Sum(", "0"]);
    assert_eq!(left, "package main\nfunc main() {\n\tshop.Sum([]int{0})\n}\n");
}

#[test]
fn what_has_no_part_in_a_wrong_result_goes() {
    let code = "import os\nimport shop\nother = shop.total([1])\nprint(other)\nprint('total:')\nitems = [2, 3]\nprint(shop.total(items))\n";
    let left = with_care(Grammar::of_path("a.py").unwrap(), code, &["print(shop.total(items))"]);
    assert_eq!(left, "import shop\nitems = [2, 3]\nprint(shop.total(items))\n");
}

#[test]
fn a_wrong_result_never_becomes_a_literal() {
    for code in [
        "import shop\nitems = [3, 1]\nshop.sort(items)\nprint(items)\n",
        "import shop\nitems = [3, 1]\ndone = shop.sort(items)\nprint(items)\n",
        "import shop\nitems = [3, 1]\nitems = shop.sorted(items)\nprint(items)\n",
        "import shop\nitems = [3, 1]\nprint(items)\nprint(shop.sorted(items))\n",
        "import shop\nitems = shop.List()\nshop.configure(sort=True)\nlast = items.pop()\nprint(items)\n",
    ] {
        assert_eq!(with_care(Grammar::of_path("a.py").unwrap(), code, &["print(items)"]), code);
    }
}

#[test]
fn the_calls_and_strings_that_make_an_error_a_bug_are_its_meaning() {
    let of = |path, code: &str, failing| meaning(Grammar::of_path(path).unwrap(), &[code.into()], failing).join(" ");
    let python = "import shop\nshop.hello()\nshop.stock('Tea')\nn = shop.count()\ncart = shop.Cart(1)\nfor _ in [1]:\n    cart.add(n)\n\
                  cart.size = 2\nprint(cart)\nitems = [1, 2]\ncart.price('Tea', items)\nprint('done')\n";
    assert_eq!(
        of("a.py", python, Some("cart.price('Tea', items)")),
        "cart.size=2 cart.add(n) shop.Cart(1) shop.count() 'Tea'"
    );
    let go = "package main\nfunc main() {\n\tc := shop.New()\n\tshop.Hello()\n\tc.Add(1)\n\tc.Take()\n}\n";
    assert_eq!(of("a.go", go, None), "c.Add(1) shop.New()");

    let texts = |code: &str| [code.to_owned()];
    assert!(keeps(&["c.add(1)".into()], &texts("if a: c.add( 1 )"), &texts("c.add(1)")));
    assert!(!keeps(&["'a'".into()], &texts("put('a'); get('a')"), &texts("get('a')")));
}
