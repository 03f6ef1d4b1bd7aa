//! A bad file gets a format error that names it and the cause, under a budget of 1 MiB.

use tensorscope_base::DType;
use tensorscope_core::testing::Fixture;
use tensorscope_io::npz::Compression;
use tensorscope_io::{Access, npy, npz, safetensors};

use super::*;

/// Asserts that `bytes` are refused as a file whose extension gives its format.
#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let (fixture, folder) = (Fixture::with(1, 1 << 20), Folder::new());
    let (ctx, path) = (&fixture.ctx(), &folder.file(name, bytes));
    let error = failure(match name {
        "x.npy" => npy::read(ctx, path, Access::Copy).map(drop),
        "x.npz" => npz::read(ctx, path, Access::Copy, None).map(drop),
        _ => safetensors::read(ctx, path, Access::Copy, None).map(drop),
    });
    let prefix = format!("{}: ", path.display());
    let is_right =
        matches!(&error, ErrorKind::Format(it) if it.starts_with(&prefix) && it.contains(cause));
    assert!(is_right, "{error:?} does not say {cause:?}");
}

fn read_sample(name: &str) -> Vec<u8> {
    fs::read(sample(name)).unwrap()
}

/// `bytes` with every `from` replaced by `to`, which is as long.
fn replaced(mut bytes: Vec<u8>, from: &[u8], to: &[u8]) -> Vec<u8> {
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(from)).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at..at + from.len()].copy_from_slice(to));
    bytes
}

#[test]
fn a_failed_download_is_recognised_in_every_format() {
    for name in ["x.npy", "x.npz", "x.safetensors", "x.json"] {
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
        assert_refused(name, pointer, "Git LFS pointer");
        assert_refused(name, "<!DOCTYPE html><html>Not found</html>", "HTML page");
        assert_refused(name, "<html>\n  <body>403</body>", "HTML page");
        assert_refused(name, "Entry not found", "\"Entry not found\"");
        assert_refused(name, b"\x80\x04\x95\x1d\0\0\0\0\0\0\0}", "pickle");
        assert_refused(name, "", "empty");
    }
    assert_refused("x.npy", read_sample("npz/stored.npz"), "zip archive");
    assert_refused(
        "x.npz",
        read_sample("safetensors/plain.safetensors"),
        "read it with SafeTensors",
    );
    assert_refused("x.safetensors", read_sample("npy/plain.npy"), "read it with Npy");
}

#[test]
fn a_file_cut_at_any_byte_says_so() {
    for (name, original) in [
        ("x.npy", "npy/plain.npy"),
        ("x.npy", "npy/version2.npy"),
        ("x.npz", "npz/deflated.npz"),
        ("x.safetensors", "safetensors/plain.safetensors"),
    ] {
        let bytes = read_sample(original);
        (1..bytes.len()).for_each(|len| assert_refused(name, &bytes[..len], "cut off"));
    }
}

#[test]
fn a_stream_cut_before_its_last_element_says_so() {
    let fixture = Fixture::new();
    let check = |bytes: &[u8], read: &dyn Fn(&mut dyn Stream) -> ErrorKind| {
        for len in 1..bytes.len() {
            let error = read(&mut &bytes[..len]);
            assert!(
                matches!(&error, ErrorKind::Format(it) if it.contains("cut off")),
                "{len}: {error}"
            );
        }
    };
    check(&read_sample("npy/plain.npy"), &|it| failure(stream_npy(&fixture.ctx(), it)));
    check(&read_sample("safetensors/plain.safetensors"), &|it| {
        failure(stream_safetensors(&fixture.ctx(), it))
    });
    for archive in samples("npz") {
        let bytes = fs::read(archive).unwrap();
        let directory = bytes.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
        check(&bytes[..directory + 4], &|it| failure(stream_npz(&fixture.ctx(), it)));
    }
}

#[test]
fn a_stream_that_claims_more_than_the_budget_is_not_taken_at_its_word() {
    let bytes =
        replaced(read_sample("npy/plain.npy"), b"(2, 3), }         ", b"(2, 3000000000), }");
    let error = failure(stream_npy(&Fixture::with(1, 1 << 20).ctx(), &mut &bytes[..]));
    assert!(matches!(&error, ErrorKind::Format(it) if it.ends_with("but 24 are left")), "{error}");
}

#[test]
fn npy_headers_that_lie() {
    let lie = |from: &[u8], to: &[u8], cause| {
        assert_refused("x.npy", replaced(read_sample("npy/version2.npy"), from, to), cause);
    };
    lie(b"(2, 3), }         ", b"(2, 3000000000), }", "needs 48000000000 bytes, but 48 are left");
    lie(b"(2, 3)", b"(2, 2)", "16 bytes are left over after float64[2, 2]");
    lie(b"\x02\0t\0\0\0", b"\x02\0\xff\xff\xff\x7f", "the header needs 2147483647 bytes");
    lie(b"Y\x02\0", b"Y\x04\0", "version 4.0");
    lie(b"'>f8'", b"'|O8'", "pickled");
    let long = [&b"\x93NUMPY\x02\0\0\0\x20\0"[..], &[b' '; 2 << 20]].concat();
    assert_refused("x.npy", long, "over the limit of 1048576");
}

#[test]
fn archives_that_lie() {
    let (fixture, folder) = (Fixture::new(), Folder::new());
    let ctx = &fixture.ctx();
    let archive = |compression| {
        let zeros = ctx.zeros(DType::UInt8, &[5000]).unwrap();
        npz::write(
            ctx,
            &folder.path("x"),
            &named(ctx, &[("a", &zeros), ("b", &zeros)]),
            compression,
        )
        .unwrap();
        fs::read(folder.path("x")).unwrap()
    };
    let resized = |compression, size: u64| {
        replaced(archive(compression), &5128u64.to_le_bytes(), &size.to_le_bytes())
    };
    assert_refused("x.npz", resized(Compression::Deflated, 1 << 40), "cannot give");
    assert_refused(
        "x.npz",
        resized(Compression::Deflated, 200),
        "needs 5000 bytes, but 72 are left",
    );
    assert_refused("x.npz", resized(Compression::Deflated, 5129), "1 bytes are left over");
    assert_refused(
        "x.npz",
        resized(Compression::Stored, 1 << 40),
        "its data needs 1099511627776 bytes",
    );
    let stored = || archive(Compression::Stored);
    assert_refused("x.npz", replaced(stored(), b" \n\0", b" \n\x01"), "entry \"a\": it is corrupt");
    assert_refused("x.npz", replaced(stored(), b"b.npy", b"a.npy"), "two entries are named \"a\"");
    assert_refused("x.npz", replaced(stored(), b"b.npy", b"\xff.npy"), "not UTF-8");
    assert_refused("x.npz", replaced(stored(), b"-\0\0\x08\0\0", b"-\0\x01\x08\0\0"), "encrypted");
    assert_refused("x.npz", replaced(stored(), b"-\0\0\x08\0\0", b"-\0\0\x08\x0c\0"), "method 12");
}

#[test]
fn an_entry_that_inflates_past_its_size_is_stopped() {
    // The archive and the header both declare 1 byte of elements, and 4 MB follow.
    let bytes = read_sample("bomb.npz");
    assert_refused("x.npz", &bytes, "inflates past the 129 bytes that it declares");
    let error = failure(stream_npz(&Fixture::with(1, 1 << 20).ctx(), &mut &bytes[..]));
    assert!(error.to_string().contains("inflates past"), "{error}");
}

#[test]
fn safetensors_headers_that_lie() {
    let entry = |name: &str, dtype: &str, shape: &str, offsets: &str| {
        format!(r#""{name}":{{"dtype":"{dtype}","shape":[{shape}],"data_offsets":[{offsets}]}}"#)
    };
    let first = entry("a", "F32", "1", "0,4");
    for (second, cause) in [
        (entry("b", "F32", "1000000000", "4,8"), "needs 4000000000 bytes, but its offsets give 4"),
        (entry("b", "U8", "9000000000", "4,9000000004"), "the data needs 9000000004 bytes"),
        (entry("b", "F32", "4294967296,4294967296", "4,4"), "overflows"),
        (entry("b", "F32", "2", "0,8"), "overlaps another"),
        (entry("b", "I16", "1", "6,8"), "leaves a gap"),
        (entry("b", "I16", "1", "4,6"), "2 bytes are left over"),
        (entry("b", "F32", "1", "8,4"), "run backwards"),
        (entry("b", "F32", "-1", "4,8"), "an integer from 0"),
        (entry("b", "F32", &["1"; 65].join(","), "4,8"), "more than 64 axes"),
        (entry("b", "F31", "1", "4,8"), "unknown dtype \"F31\""),
        (entry("b", "F8_E4M3", "4", "4,8"), "entry \"b\": with dtype F8_E4M3"),
        (entry("a", "F32", "1", "4,8"), "two entries are named \"a\""),
        (r#""b":{"dtype":"F32"}"#.into(), "lacks one of"),
        (format!(r#""__metadata__":{}"#, "[".repeat(100_000)), "nests more than"),
    ] {
        assert_refused(
            "x.safetensors",
            safetensors_bytes(&format!("{{{first},{second}}}"), &[0; 8]),
            cause,
        );
    }
    let with_length = |length: u64| [&length.to_le_bytes()[..], b"{}", &vec![0; 4 << 20]].concat();
    assert_refused("x.safetensors", with_length(u64::MAX), "needs 18446744073709551615 bytes");
    assert_refused("x.safetensors", with_length(4 << 20), "binary data, not JSON, at byte 2");
}

#[test]
fn an_entry_of_a_foreign_dtype_does_not_hide_the_others() {
    let (fixture, folder) = (Fixture::new(), Folder::new());
    let archive = folder.file("1", replaced(read_sample("npz/stored.npz"), b"'<f4'", b"'<U1'"));
    assert_grid(npz::read(&fixture.ctx(), &archive, Access::Copy, Some("b")).unwrap().value(0));
    let weights = folder
        .file("2", replaced(read_sample("safetensors/plain.safetensors"), b"\"F32\"", b" \"F4\""));
    assert_grid(
        safetensors::read(&fixture.ctx(), &weights, Access::Copy, Some("b")).unwrap().value(0),
    );
}

#[test]
fn an_index_may_name_only_files_below_it() {
    for shard in ["../x", "/x", "a/../../x", "", r"a\u0000"] {
        assert_refused(
            "x.json",
            format!(r#"{{"weight_map": {{"a": "{shard}"}}}}"#),
            "is not a file in or below",
        );
    }
    assert_refused("x.json", r#"{"model_type": "gpt2"}"#, "no \"weight_map\"");
}
