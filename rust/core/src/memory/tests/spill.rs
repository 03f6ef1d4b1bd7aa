use std::path::Path;

use super::*;

/// The system's folder for temporary files may be memory, but that of the sources is not.
fn folder() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_MANIFEST_DIR")).unwrap()
}

fn spilling(folder: &Path, limit: u64) -> Arc<Account> {
    let spill = Some(SpillFolder::open(folder).unwrap());
    let terms = Terms { limit: Some(limit), spill, ..Terms::default() };
    let budget = Budget::new(1 << 40, "the test".into(), Box::new(Boundless));
    Account::open(budget, None, terms).unwrap().child("inner".into(), None).unwrap()
}

#[test]
fn large_blocks_spill_and_leave_room_for_small_ones() {
    let folder = folder();
    let account = spilling(folder.path(), 8 * MIB);
    let mut tensors: Vec<_> = (0..20).map(|_| bytes(&account, MIB).unwrap()).collect();
    assert_eq!(account.budget().usage().spilled, 14 * MIB);
    assert_eq!(account.used(), 6 * MIB + 20 * Storage::OVERHEAD);
    bytes(&account, 200_000).unwrap();

    tensors.iter_mut().zip(0..).for_each(|(tensor, value)| tensor.fresh_bytes().fill(value));
    assert!(
        tensors.iter().zip(0..).all(|(it, value)| it.data::<u8>().iter().all(|&it| it == value))
    );
    drop(tensors);
    assert_eq!(account.budget().usage().spilled, 0);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_disk_without_room_refuses() {
    let folder = folder();
    let account = spilling(folder.path(), MIB);
    let refusal = refusal(bytes(&account, 1 << 60));
    assert_eq!((refusal.kind, refusal.requested), (LimitKind::Disk, 1 << 60));
    assert!(refusal.origin.contains("has only") && refusal.used < refusal.limit);
    assert_eq!(account.used(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn tmpfs_is_refused() {
    let error = SpillFolder::open(Path::new("/dev/shm")).err().unwrap();
    assert!(error.to_string().contains("tmpfs"), "{error}");
}
