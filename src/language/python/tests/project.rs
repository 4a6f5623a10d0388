//! Detection, the image and set-up.

use crate::language::python::manifest::Manifest;
use crate::language::python::{Python, requirement};
use crate::language::{Installs, Language, MemoryFiles, SetupRequest};

fn install_job(files: &[(&str, &str)], request: &SetupRequest) -> serde_json::Value {
    let setup = Python.setup(&MemoryFiles::new(files), request);
    serde_json::from_str(shlex::split(&setup.dependencies[0].line).unwrap().last().unwrap()).unwrap()
}

#[test]
fn every_manifest_gives_the_same_project() {
    let standard = "[project]\nname = 'shop'\ndependencies = ['six>=1']\n[project.scripts]\ntill = 'shop:main'\n";
    let poetry =
        "[tool.poetry]\nname = 'shop'\nscripts = {till = 'shop:main'}\ndependencies = {python = '^3.8', six = '>=1'}";
    let config = "[metadata]\r\nname = shop\r\n[options]\r\ninstall_requires =\r\n  six>=1\r\n\
                  [options.entry_points]\r\nconsole_scripts =\r\n  till = shop:main\r\n";
    let script = "NEEDS = ['six>=1']\nsetup(name='shop', install_requires=NEEDS,\n\
                  entry_points='''\n  [console_scripts]\n  till=shop:main\n''')";
    for manifest in
        [("pyproject.toml", standard), ("pyproject.toml", poetry), ("setup.cfg", config), ("setup.py", script)]
    {
        let files = MemoryFiles::new(&[manifest, ("src/shop/__init__.py", ""), ("docs/conf.py", "")]);
        let (project, read) = (Python.detect(&files).unwrap(), Manifest::read(&files));
        assert_eq!((project.name.unwrap(), project.packages), ("shop".into(), vec!["shop".into()]), "{manifest:?}");
        assert_eq!(project.commands, ["till"], "{manifest:?}");
        assert_eq!((read.requirements, read.roots), (vec!["six>=1".into()], vec!["src".into(), String::new()]));
        assert!(read.computed.is_empty());
    }
}

#[test]
fn a_list_that_setup_py_changes_is_left_to_running_it() {
    let script = "needs = ['six']\nif old:\n    needs.append('enum34')\nsetup(name='a', install_requires=needs)";
    assert_eq!(Manifest::read(&MemoryFiles::new(&[("setup.py", script)])).computed, ["install_requires"]);
}

#[test]
fn an_empty_list_of_extensions_is_nothing_to_compile() {
    let is_native = |script| Manifest::read(&MemoryFiles::new(&[("setup.py", script)])).native;
    assert!(!is_native("setup(name='a', ext_modules=[])"));
    assert!(is_native("ext_modules = []\next_modules.append(fast)\nsetup(name='a', ext_modules=ext_modules)"));
}

#[test]
fn loose_files_are_a_project_unless_they_are_another_languages_scripts() {
    let loose = MemoryFiles::new(&[("cart.py", ""), ("tests/test_cart.py", "class T(unittest.TestCase): pass")]);
    assert_eq!(Python.detect(&loose).unwrap().tests.unwrap(), "python3 -m unittest discover -s tests");
    assert_eq!(Python.setup(&loose, &SetupRequest::default()).dependencies, []);
    assert_eq!(Python.detect(&MemoryFiles::new(&[("Cargo.toml", ""), ("scripts/tables.py", "")])), None);
}

#[test]
fn poetrys_constraints_become_pips() {
    let entry = serde_json::json!({"version": "^0.4.2", "extras": ["fast"], "python": "~3.7"});
    let expected = "a[fast]>=0.4.2,<0.5 ; (python_version >= '3.7' and python_version < '3.8')";
    assert_eq!(requirement::from_poetry("a", &entry), [expected]);
    assert_eq!(requirement::from_poetry("a", &"*".into()), ["a"]);
}

#[test]
fn a_report_installs_only_plain_names_and_never_the_project() {
    let pyproject =
        "[project]\nname = 'my.shop'\n[project.optional-dependencies]\nall = ['my-shop[yaml]']\nyaml = ['pyyaml']";
    let packages = ["My_Shop==1.0", "--index-url=x", "git+https://x/y", "./evil", "a.whl", "attrs==22.1"];
    let installs = Installs { extras: vec!["all".into()], packages: packages.map(Into::into).into() };
    let job = install_job(&[("pyproject.toml", pyproject)], &SetupRequest { installs, ..SetupRequest::default() });
    assert_eq!(job["requirements"], serde_json::json!(["attrs==22.1", "pyyaml"]));
}

#[test]
fn requirements_files_are_followed_without_their_options_and_local_paths() {
    let files = [
        ("requirements.txt", "-e .\n-r requirements/base.txt\n--index-url x\n./plugin\nsix==1 \\\n  --hash=sha256:0\n"),
        ("requirements/base.txt", "attrs # why\n-r ../requirements.txt"),
    ];
    assert_eq!(install_job(&files, &SetupRequest::default())["requirements"], serde_json::json!(["attrs", "six==1"]));
}

#[test]
fn the_image_is_one_that_the_project_supports() {
    let image = |supports: &str, reported| {
        let pyproject = format!("[project]\nrequires-python = '{supports}'");
        Python.image(&MemoryFiles::new(&[("pyproject.toml", &pyproject)]), reported).name
    };
    assert_eq!(image(">=3.8.1", Some("3.8.10")), "python:3.8-slim");
    assert_eq!(image(">=3.9", Some("3.8")), "python:3.12-slim");
    assert_eq!(image(">=2.7, !=3.0.*, <3.11", Some("2.7")), "python:3.10-slim");
    assert_eq!(image("~=3.13", None), "python:3.13-slim");
}

#[test]
fn an_earlier_day_chooses_the_python_that_had_wheels_then_unless_the_reporter_names_one() {
    let files = MemoryFiles::new(&[("pyproject.toml", "[project]\nrequires-python = '>=3.5'")]);
    let image = |day: &str, reported| Python.image_on(&files, reported, day.parse().unwrap()).name;
    let images = ["2012-01-01", "2020-03-31", "2020-06-01", "2031-01-01"].map(|day| image(day, None));
    assert_eq!(images, ["3.6", "3.7", "3.8", "3.12"].map(|version| format!("python:{version}-slim")));
    assert_eq!(image("2020-06-01", Some("3.9.1")), "python:3.9-slim");
}

#[test]
fn only_plain_versions_of_a_report_reach_the_installer() {
    let listed = [("six", "1.16.0"), ("a/b", "1.0"), ("numpy", "1.2.dev0+g1"), ("attrs", "1.0\n--index-url=x")];
    let mut request = SetupRequest { online: true, ..SetupRequest::default() };
    request.dating.reported = listed.map(|(name, version)| (name.into(), version.into())).into();
    assert_eq!(install_job(&[("requirements.txt", "six")], &request)["reported"], serde_json::json!(["six==1.16.0"]));
}

#[test]
fn a_build_serves_other_trees_only_if_it_reads_none_of_their_files_and_tags_are_the_last_resort() {
    let facts = |manifest: &str, text: &str, source: &str| {
        let files = MemoryFiles::new(&[(manifest, text), ("shop/__init__.py", source)]);
        let setup = Python.setup(&files, &SetupRequest::default());
        (setup.reads_no_file, setup.is_versioned_by_tags)
    };
    let (dynamic, stated) = ("[project]\nname = 'shop'\ndynamic = ['version']\n", "__version__: str = '1.2'\r\n");
    assert_eq!(facts("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'", ""), (true, false));
    assert_eq!(facts("pyproject.toml", dynamic, stated), (true, false));
    assert_eq!(facts("pyproject.toml", dynamic, ""), (false, true));
    assert_eq!(
        facts("pyproject.toml", &format!("{dynamic}[build-system]\nrequires = ['hatch-vcs']"), stated),
        (false, true)
    );
    assert_eq!(facts("setup.py", "setup(name='shop', version='1', scripts=['till'])", ""), (false, false));
    assert_eq!(facts("setup.py", "setup(**computed)", stated), (false, false));
    let of_another_language = MemoryFiles::new(&[("go.mod", "module shop")]);
    assert!(!Python.setup(&of_another_language, &SetupRequest::default()).is_versioned_by_tags);
}
