use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;

use super::*;
use crate::issue::{IssueText, mentions};

/// What each link of a report is taken for, on the tracker of `octo/shop`.
fn links(body: &str) -> Vec<String> {
    let (server, own) = (Server::configured(|_| None, None).unwrap(), "octo/shop".parse().unwrap());
    let tracker = Tracker { server: &server, repository: Some(&own), is_private: false };
    let describe = |link| match link {
        Link::File(url, name) => format!("{name} from {url}"),
        Link::Gist(_, id) | Link::Shared(Playground::Gist(id)) => format!("gist {id}"),
        Link::Repository { name, rest, .. } => format!("{name} at {}", rest.join(" ")),
        Link::Shared(Playground::Inline(file)) => format!("{}: {}", file.path, file.text),
        Link::Shared(Playground::Served { url, .. }) => url.into(),
        Link::Unsupported(_) | Link::Shared(Playground::Unreadable(_)) => "refused".into(),
    };
    let all = mentions(&IssueText { body: body.into(), ..IssueText::default() });
    all.iter().filter_map(|mention| Link::of(mention, &tracker)).map(describe).collect()
}

#[test]
fn each_kind_of_link_leads_to_its_code() {
    let packed = lz_str::compress_to_encoded_uri_component("let a: number = 1");
    let attachment = "https://github.com/user-attachments/files/12/my.zip";
    for (body, meant) in [
        (&*format!("See [my.zip]({attachment})."), &*format!("my.zip from {attachment}")),
        ("<https://gist.github.com/ann/0abc#file-a-py>", "gist 0abc"),
        ("### Reproduction\r\n\r\nhttps://github.com/ann/bug.git", "ann/bug at "),
        ("A minimal one:\nhttps://www.github.com/ann/all/tree/fix/one/app.", "ann/all at fix one app"),
        ("```\n$ git clone https://github.com/ann/thing\n```", "ann/thing at "),
        ("repro: https://github.com/octo/shop/tree/bug/examples/a", "octo/shop at bug examples a"),
        ("repro: https://github.com/ann/a/blob/main/a.py", "a.py from https://github.com/ann/a/raw/main/a.py"),
        ("https://stackblitz.com/github/ann/a/tree/main/web?file=a.js", "ann/a at main web"),
        ("https://codesandbox.io/p/sandbox/github/ann/a", "ann/a at "),
        ("https://colab.research.google.com/gist/ann/0abc/a.ipynb", "gist 0abc"),
        ("https://play.rust-lang.org/?version=stable&gist=0abc", "gist 0abc"),
        ("https://play.rust-lang.org/?code=fn%20main%28%29%20%7B%7D", "playground.rs: fn main() {}"),
        ("https://go.dev/play/p/Ab_c-1", "https://play.golang.org/p/Ab_c-1.go"),
        (&format!("https://www.typescriptlang.org/play?#code/{packed}"), "playground.ts: let a: number = 1"),
        ("https://stackblitz.com/edit/abc", "refused"),
        ("https://pastebin.com/abc", "refused"),
    ] {
        assert_eq!(links(body), [meant], "{body}");
    }
}

#[test]
fn a_link_that_is_no_reproduction_is_left_alone() {
    for body in [
        "It came up in https://github.com/ann/large-project",
        "To reproduce: https://github.com/octo/shop/blob/main/shop.py#L10",
        "```\ngit clone https://github.com/octo/shop\n```",
        "Reproduced in https://github.com/ann/a/issues/3 and https://example.com/repro.zip",
        "<!-- Fork https://stackblitz.com/github/octo/template to reproduce -->",
        "![repro](https://github.com/user-attachments/assets/1)",
        "repro: https://github.com/ann/a/tree/x/%2e%2e%2f%2e%2e/b and https://ann:pw@github.com/ann/a",
    ] {
        assert_eq!(links(body), [""; 0], "{body}");
    }
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, content) in files {
        match content.strip_prefix(b"-> ") {
            Some(target) => {
                zip.add_symlink(*path, str::from_utf8(target).unwrap(), SimpleFileOptions::default()).unwrap()
            }
            None => {
                zip.start_file(*path, SimpleFileOptions::default()).unwrap();
                zip.write_all(content).unwrap();
            }
        }
    }
    zip.finish().unwrap().into_inner()
}

fn tarred(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::best()));
    for (path, content) in files {
        let (mut header, target) = (tar::Header::new_gnu(), content.strip_prefix(b"-> "));
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        let content = target.map_or(*content, |target| {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name_literal(target).map(|()| &[][..]).unwrap()
        });
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

/// The same from a zip and from a tar.
fn unpacked(files: &[(&str, &[u8])]) -> Result<Linked, String> {
    let [zip, tar] = [("a.ZIP", zipped(files)), ("a.tar.gz", tarred(files))].map(|(name, bytes)| {
        unpack::any(name, &bytes).and_then(|files| files.into_linked("a")).map_err(|error| error.to_string())
    });
    assert_eq!(zip, tar);
    zip
}

#[test]
fn an_archive_loses_its_wrapping_and_its_litter_and_no_byte_of_a_file() {
    let files: [(&str, &[u8]); 5] = [
        ("bug/a.txt", b"\xef\xbb\xbf  a\r\n"),
        ("bug\\data\\b.bin", b"\0\xff"),
        ("bug/c.txt", b"-> data/../a.txt"),
        ("bug/node_modules/.bin/tool", b"-> /usr/bin/tool"),
        ("__MACOSX/bug/._a.txt", b"x"),
    ];
    let linked = unpacked(&files).unwrap();
    let found: Vec<_> = linked.files.iter().map(|file| (file.name(), file.bytes())).collect();
    assert_eq!(found, [("a.txt", files[0].1.into()), ("c.txt", files[0].1.into()), ("data/b.bin", files[1].1.into())]);
}

#[test]
fn an_archive_that_leads_out_or_is_too_much_is_refused_by_name() {
    for (path, content) in [("../a", "x"), ("/a", "x"), ("C:\\a", "x"), ("a/b", "-> ../../x"), ("a", "-> /x")] {
        assert_eq!(unpacked(&[(path, content.as_bytes())]).unwrap_err(), format!("its entry `{path}` leads out of it"));
    }
    let names: Vec<String> = (0..501).map(|number| number.to_string()).collect();
    let many: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &b""[..])).collect();
    assert_eq!(unpacked(&many).unwrap_err(), "it is past the limit of 500 files");
    assert_eq!(unpacked(&[("a", &vec![0; 4 << 20])]).unwrap_err(), "it is past the limit of 200 times its packed size");
    let large = unpack::any("a.csv", &vec![b'a'; (8 << 20) + 1]).err().unwrap();
    assert_eq!(large.to_string(), "it is past the limit of 8 MiB of files");
    assert!(matches!(unpack::any("a.zip", b"no zip"), Err(LinkError::Unreadable(_))));
}

#[test]
fn a_folder_on_disk_never_brings_what_a_link_in_it_points_to() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("secret"), "s").unwrap();
    std::fs::create_dir(folder.path().join("bug")).unwrap();
    std::os::unix::fs::symlink("../secret", folder.path().join("bug/a.txt")).unwrap();
    assert!(matches!(attach(&folder.path().join("bug")), Err(LinkError::LeadsOut(path)) if path == "a.txt"));
}
