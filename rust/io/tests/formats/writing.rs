//! Any view can be written, and a write happens entirely or not at all.

use tensorscope_base::DType;
use tensorscope_base::testing::Seeded;
use tensorscope_core::testing::{Fixture, scattered};
use tensorscope_io::npz::Compression;
use tensorscope_io::safetensors::Metadata;
use tensorscope_io::{Access, npy, npz, safetensors};

use super::*;

fn bits(tensor: &Tensor) -> (String, Vec<u8>) {
    let bytes = tensorscope_base::with_width!(tensor.dtype(), T => {
        bytemuck::cast_slice(&tensor.view::<T>().iter().copied().collect::<Vec<_>>()).to_vec()
    });
    (tensor.to_string(), bytes)
}

#[test]
fn npy_files_are_numpys_byte_for_byte() {
    let (fixture, folder) = (Fixture::new(), Folder::new());
    for original in ["npy/plain.npy", "npy/fortran.npy"].map(sample) {
        let tensor = npy::read(&fixture.ctx(), &original, Access::Copy).unwrap();
        npy::write(&fixture.ctx(), &folder.path("copy"), &tensor).unwrap();
        assert_eq!(fs::read(folder.path("copy")).unwrap(), fs::read(original).unwrap());
    }
}

#[test]
fn every_dtype_and_view_survives_every_format() {
    let (fixture, folder, mut random) = (Fixture::new(), Folder::new(), Seeded(4));
    let (ctx, path) = (&fixture.ctx(), &folder.path("file"));
    let shapes: [&[usize]; 7] =
        [&[], &[0, 3], &[5], &[3, 1, 7], &[1; 64], &[40_000, 3], &[2, 70_001]];
    for shape in shapes {
        let (mut all, mut numpys) = (Named::new(ctx).unwrap(), Named::new(ctx).unwrap());
        for dtype in DType::ALL {
            let mut tensor = ctx.uninit(dtype, shape).unwrap();
            tensor.fresh_bytes().fill_with(|| random.bits() as u8);
            let view = match random.below(4) {
                0 => tensor,
                1 if shape.len() == 1 => tensor.broadcast_to(&[3, shape[0]]).unwrap(),
                _ if shape.len() == 64 => tensor,
                _ => scattered(ctx, &tensor, &mut random),
            };
            if dtype != DType::Complex128 {
                all.push(dtype, view.clone()).unwrap();
            }
            if dtype != DType::BFloat16 {
                npy::write(ctx, path, &view).unwrap();
                assert!(
                    bits(&npy::read(ctx, path, Access::Copy).unwrap()) == bits(&view),
                    "{view:?}"
                );
                numpys.push(dtype, view).unwrap();
            }
        }
        let check = |read: Named<Tensor>, written: &Named<Tensor>, is_mapped: bool| {
            assert_eq!(names(&read), names(written));
            assert!(
                read.iter().zip(written.iter()).all(|(a, b)| bits(a.1) == bits(b.1)),
                "{shape:?}"
            );
            let bytes = written.iter().map(|(_, it)| (it.size() * it.dtype().size()) as u64).sum();
            assert_eq!(ctx.account().budget().usage().mapped, if is_mapped { bytes } else { 0 });
        };
        safetensors::write(ctx, path, &all, &Metadata::new(ctx).unwrap()).unwrap();
        check(safetensors::read(ctx, path, Access::Map, None).unwrap(), &all, true);
        for compression in [Compression::Stored, Compression::Deflated] {
            npz::write(ctx, path, &numpys, compression).unwrap();
            check(
                npz::read(ctx, path, Access::Map, None).unwrap(),
                &numpys,
                compression == Compression::Stored,
            );
            check(stream_npz(ctx, &mut &fs::read(path).unwrap()[..]).unwrap(), &numpys, false);
        }
    }
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let (fixture, poor, folder) = (Fixture::new(), Fixture::with(1, 4096), Folder::new());
    let (ctx, path) = (&fixture.ctx(), &folder.file("file", "old"));
    let view = ctx.zeros(DType::Int32, &[1]).unwrap().broadcast_to(&[100_000]).unwrap();
    let (tensors, metadata) = (&named(ctx, &[("x", &view)]), &Metadata::new(ctx).unwrap());
    // Each fails after its header is written, when it asks for a buffer to gather the view in.
    for result in [
        npy::write(&poor.ctx(), path, &view),
        npz::write(&poor.ctx(), path, tensors, Compression::Stored),
        safetensors::write(&poor.ctx(), path, tensors, metadata),
    ] {
        assert!(matches!(failure(result), ErrorKind::OutOfMemory(_)));
    }
    for result in [
        npy::write(ctx, path, &ctx.zeros(DType::BFloat16, &[1]).unwrap()),
        npy::create(ctx, path, DType::Int8, &[1 << 40, 1 << 40]).map(drop),
        npz::write(ctx, path, &named(ctx, &[("a\0b", &view)]), Compression::Stored),
        npz::write(ctx, path, &named(ctx, &[(&"n".repeat(65_532), &view)]), Compression::Stored),
        safetensors::write(ctx, path, &named(ctx, &[("__metadata__", &view)]), metadata),
    ] {
        assert!(matches!(failure(result), ErrorKind::Argument(_)));
    }
    assert_eq!((fs::read(path).unwrap(), folder.count()), (b"old".into(), 1));
}

#[test]
fn a_created_file_is_filled_through_its_tensor() {
    let (fixture, folder) = (Fixture::with(1, 4096), Folder::new());
    let (ctx, path) = (&fixture.ctx(), &folder.path("file"));
    let tensor = npy::create(ctx, path, DType::UInt8, &[1 << 20]).unwrap();
    // SAFETY: the tensor has this many bytes, and nothing else is using them.
    unsafe { tensor.write_ptr(ctx).unwrap().add((1 << 20) - 1).write(9) };
    drop(tensor);
    assert!(npy::read(ctx, path, Access::Map).unwrap().data::<u8>().ends_with(&[0, 0, 9]));
    #[cfg(unix)]
    assert!(std::os::unix::fs::MetadataExt::blocks(&path.metadata().unwrap()) * 512 >= 1 << 20);
}

#[test]
#[cfg(unix)]
fn a_file_is_replaced_under_its_mapping_and_keeps_its_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let (fixture, folder) = (Fixture::new(), Folder::new());
    let (ctx, link) = (&fixture.ctx(), &folder.path("link"));
    let file = &folder.file("file", fs::read(sample("npy/plain.npy")).unwrap());
    fs::set_permissions(file, fs::Permissions::from_mode(0o600)).unwrap();
    symlink("file", link).unwrap();

    let mapped = npy::read(ctx, link, Access::Map).unwrap();
    npy::write(ctx, link, &mapped.narrow(1, 2, 1).unwrap()).unwrap();
    assert_grid(&mapped);
    assert_eq!(to_vec::<i32>(&npy::read(ctx, file, Access::Copy).unwrap()), [2, 5]);
    assert!(link.is_symlink());
    assert_eq!((file.metadata().unwrap().permissions().mode() & 0o777, folder.count()), (0o600, 2));

    fs::set_permissions(file, fs::Permissions::from_mode(0o400)).unwrap();
    for unwritable in [file, &folder.path(""), &folder.path("missing/file")] {
        assert!(matches!(failure(npy::write(ctx, unwritable, &mapped)), ErrorKind::Io { .. }));
    }
}
