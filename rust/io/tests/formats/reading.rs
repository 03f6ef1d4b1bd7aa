//! What other tools write is read exactly, and at the promised cost.

use tensorscope_base::DType;
use tensorscope_core::testing::Fixture;
use tensorscope_io::npz::Compression;
use tensorscope_io::safetensors::Metadata;
use tensorscope_io::{Access, npy, npz, safetensors};

use super::*;

const BOTH: [Access; 2] = [Access::Copy, Access::Map];

#[test]
fn numpys_npy_files_are_read() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let dtypes = [DType::UInt16, DType::Float32, DType::Float64, DType::Int32];
    for (path, dtype) in samples("npy").iter().zip(dtypes) {
        for access in BOTH {
            let tensor = npy::read(ctx, path, access).unwrap();
            assert_grid(&tensor);
            assert_eq!((tensor.dtype(), tensor.is_writable()), (dtype, access == Access::Copy));
        }
        assert_grid(&stream_npy(ctx, &mut Trickle(&fs::read(path).unwrap())).unwrap());
        assert_eq!(npy::describe(ctx, path).unwrap().to_string(), format!("{dtype}[2, 3]"));
    }
}

#[test]
fn arrays_saved_one_after_another_are_read_in_turn() {
    let (fixture, folder) = (Fixture::new(), Folder::new());
    let bytes: Vec<u8> = samples("npy").iter().flat_map(|it| fs::read(it).unwrap()).collect();
    assert_grid(&npy::read(&fixture.ctx(), &folder.file("all", &bytes), Access::Copy).unwrap());
    let mut stream = &bytes[..];
    (0..4).for_each(|_| assert_grid(&stream_npy(&fixture.ctx(), &mut stream).unwrap()));
    assert!(stream.is_empty());
}

#[test]
fn every_kind_of_archive_is_read_in_order() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    for path in &samples("npz") {
        let bytes = fs::read(path).unwrap();
        let streams = [stream_npz(ctx, &mut &bytes[..]), stream_npz(ctx, &mut Trickle(&bytes))];
        for tensors in
            BOTH.map(|access| npz::read(ctx, path, access, None)).into_iter().chain(streams)
        {
            let tensors = tensors.unwrap_or_else(|error| panic!("{path:?}: {error}"));
            assert_eq!(names(&tensors), ["größe/é", "b"]);
            tensors.iter().for_each(|(_, tensor)| assert_grid(tensor));
        }
        assert_eq!(names(&npz::read(ctx, path, Access::Copy, Some("b")).unwrap()), ["b"]);
        assert_eq!(npz::list(ctx, path).unwrap().value(1).to_string(), "int16[2, 3]");
    }
}

#[test]
fn the_reference_safetensors_file_is_read() {
    let (fixture, path) = (Fixture::new(), sample("safetensors/plain.safetensors"));
    let ctx = &fixture.ctx();
    let stream = stream_safetensors(ctx, &mut Trickle(&fs::read(&path).unwrap()));
    for tensors in
        BOTH.map(|access| safetensors::read(ctx, &path, access, None)).into_iter().chain([stream])
    {
        let tensors = tensors.unwrap();
        assert_eq!(names(&tensors), ["größe/é", "b"]);
        tensors.iter().for_each(|(_, tensor)| assert_grid(tensor));
    }
    assert!(safetensors::metadata(ctx, &path).unwrap().iter().eq([("note", "a \"b\"\n")]));
    let missing = failure(safetensors::read(ctx, &path, Access::Copy, Some("c")));
    assert!(
        matches!(missing, ErrorKind::Argument(it) if it.ends_with(r#"no entry "c"; it has ["größe/é", "b"]"#))
    );
}

#[test]
fn only_aligned_entries_are_mapped_and_the_headers_order_is_kept() {
    let (fixture, folder) = (Fixture::new(), Folder::new());
    let ctx = &fixture.ctx();
    let header = r#" {"\u0077": {"shape": [1], "dtype": "U16", "data_offsets": [1, 3], "x": [{}]},
        "__metadata__": null, "v": {"dtype": "U8", "shape": [], "data_offsets": [0, 1]},
        "e": {"dtype": "F64", "shape": [0, 5], "data_offsets": [1, 1]}}"#;
    for (padding, mapped) in [(512, 1), (513, 3)] {
        let bytes = safetensors_bytes(&format!("{header:padding$}"), &[9, 1, 2]);
        let file =
            safetensors::read(ctx, &folder.file(&padding.to_string(), &bytes), Access::Map, None);
        assert_eq!(ctx.account().budget().usage().mapped, mapped);
        for tensors in [file.unwrap(), stream_safetensors(ctx, &mut &bytes[..]).unwrap()] {
            let values: Vec<_> =
                tensors.iter().map(|(name, it)| (name, to_vec::<i64>(it))).collect();
            assert_eq!(values, [("w", vec![513]), ("v", vec![9]), ("e", vec![])]);
        }
    }
}

#[test]
fn shards_are_read_in_the_order_of_their_index() {
    let (fixture, folder) = (Fixture::new(), Folder::new());
    let ctx = &fixture.ctx();
    let [a, b, c] = [1, 2, 3].map(|value: i32| ctx.tensor(&[value], &[]).unwrap());
    let write = |file, tensors: &[_]| {
        safetensors::write(
            ctx,
            &folder.path(file),
            &named(ctx, tensors),
            &Metadata::new(ctx).unwrap(),
        )
        .unwrap();
    };
    write("1", &[("a", &a), ("c", &c), ("unlisted", &b)]);
    write("2", &[("b", &b)]);
    let index =
        r#"{"metadata": {"total_size": 12 }, "weight_map": {"c": "1", "b": "2", "a": "1"}}"#;
    let index = &folder.file("model.safetensors.index.json", index);
    let values = |only| {
        let tensors = safetensors::read(ctx, index, Access::Map, only).unwrap();
        tensors
            .iter()
            .map(|(name, it)| format!("{name}{:?}", to_vec::<i32>(it)))
            .collect::<String>()
    };
    assert_eq!(values(None), "c[3]b[2]a[1]");
    assert!(safetensors::metadata(ctx, index).unwrap().iter().eq([("total_size", "12")]));

    fs::remove_file(folder.path("1")).unwrap();
    assert_eq!(values(Some("b")), "b[2]");
    assert!(
        matches!(failure(safetensors::list(ctx, index)), ErrorKind::Io { file, .. } if file.ends_with('1'))
    );
}

#[test]
fn a_read_costs_the_tensor_and_little_more() {
    const BYTES: usize = 10 << 20;
    let (writer, folder) = (Fixture::new(), Folder::new());
    let values: Vec<u32> = (0..BYTES as u32 / 4).map(|it| it / 1000).collect();
    let ctx = &writer.ctx();
    let tensor = ctx.tensor(&values, &[values.len()]).unwrap();
    let (path, tensors) = (&folder.path("file"), &named(ctx, &[("x", &tensor)]));
    let check = |read: &dyn Fn(&Context) -> Result<Tensor>| {
        let enough = Fixture::with(3, BYTES as u64 + (128 << 10));
        assert!(read(&enough.ctx()).unwrap().as_slice() == Some(&values[..]));
        let refusal = failure(read(&Fixture::with(3, BYTES as u64 / 2).ctx()));
        assert!(matches!(refusal, ErrorKind::OutOfMemory(it) if it.purpose == tensor.to_string()));
    };
    npy::write(ctx, path, &tensor).unwrap();
    check(&|ctx| npy::read(ctx, path, Access::Copy));
    safetensors::write(ctx, path, tensors, &Metadata::new(ctx).unwrap()).unwrap();
    check(&|ctx| Ok(safetensors::read(ctx, path, Access::Copy, None)?.value(0).clone()));
    for compression in [Compression::Stored, Compression::Deflated] {
        npz::write(ctx, path, tensors, compression).unwrap();
        check(&|ctx| Ok(npz::read(ctx, path, Access::Copy, None)?.value(0).clone()));
        check(&|ctx| Ok(stream_npz(ctx, &mut &fs::read(path).unwrap()[..])?.value(0).clone()));
    }
}

#[test]
fn a_refusal_at_any_point_leaves_nothing_charged() {
    let (archive, weights) = (sample("npz/deflated.npz"), sample("safetensors/plain.safetensors"));
    type Reader<'a> = &'a dyn Fn(&Context) -> Result<usize>;
    let readers: [(u64, Reader); 2] = [
        (256, &|ctx| Ok(npz::read(ctx, &archive, Access::Copy, None)?.len())),
        (16, &|ctx| Ok(safetensors::read(ctx, &weights, Access::Copy, None)?.len())),
    ];
    for (step, read) in readers {
        // Dropping a fixture checks its account.
        let outcomes = (0..1000).map(|it| read(&Fixture::with(1, it * step).ctx()));
        let refusals = outcomes.map_while(Result::err).map(|it| it.into_kind());
        let count =
            refusals.inspect(|it| assert!(matches!(it, ErrorKind::OutOfMemory(_)), "{it}")).count();
        assert!((10..1000).contains(&count), "{count} refusals");
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "needs sparse files")]
fn a_mapping_is_not_charged_at_any_size() {
    const LEN: u64 = 3 << 30;
    let (fixture, folder) = (Fixture::with(1, 4096), Folder::new());
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': ({LEN},)}}");
    let path = folder
        .file("large", [&b"\x93NUMPY\x01\0v\0"[..], format!("{header:118}").as_bytes()].concat());
    let mut file = fs::File::options().append(true).open(&path).unwrap();
    file.set_len(128 + LEN - 1).unwrap();
    std::io::Write::write_all(&mut file, &[7]).unwrap();

    let tensor = npy::read(&fixture.ctx(), &path, Access::Map).unwrap();
    assert_eq!(tensor.data::<u8>()[LEN as usize - 2..], [0, 7]);
    assert_eq!(fixture.ctx().account().budget().usage().mapped, LEN);
}
