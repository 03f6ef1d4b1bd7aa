//! Where HotSpot keeps the Java heap.
//!
//! No Java or JNI call says. But the JVM exports a table of its own fields for debuggers and
//! profilers, which describes itself, and so serves for any version that has it.

use std::ffi::{CStr, c_char};
use std::ops::Range;

/// The addresses that are reserved for the heap. `None` under ZGC, which has no one range, and on
/// a JVM that is not HotSpot.
pub fn heap_addresses() -> Option<Range<usize>> {
    let heap = field(c"Universe", c"_collectedHeap", c"gHotSpotVMStructEntryAddressOffset")?;
    let offset = |class, name| field(class, name, c"gHotSpotVMStructEntryOffsetOffset");
    let reserved = offset(c"CollectedHeap", c"_reserved")?;
    let (start, words) = (offset(c"MemRegion", c"_start")?, offset(c"MemRegion", c"_word_size")?);
    // SAFETY: the table gives these as a pointer to the heap, and word-sized fields within it. They
    // are set before any Java code runs, and never change.
    let (start, words) = unsafe {
        let region = word_at(heap) + reserved;
        (word_at(region + start), word_at(region + words))
    };
    (start != 0).then_some(start..start + words * size_of::<usize>())
}

/// One column of a field's row in the table. `column` is the symbol that holds its offset.
fn field(class: &CStr, name: &CStr, column: &CStr) -> Option<usize> {
    let (first, stride) =
        (variable(c"gHotSpotVMStructs")?, variable(c"gHotSpotVMStructEntryArrayStride")?);
    let class_column = variable(c"gHotSpotVMStructEntryTypeNameOffset")?;
    let (name_column, column) =
        (variable(c"gHotSpotVMStructEntryFieldNameOffset")?, variable(column)?);
    // SAFETY: the rows end with one whose class is null. Until then both names are C strings, and
    // every column that is read here is a word.
    unsafe {
        let text_at = |address| CStr::from_ptr(word_at(address) as *const c_char);
        let mut rows = (first..).step_by(stride).take_while(|row| word_at(row + class_column) != 0);
        let row = rows.find(|row| {
            text_at(row + class_column) == class && text_at(row + name_column) == name
        })?;
        Some(word_at(row + column))
    }
}

/// The value of one of the table's exported variables.
fn variable(name: &CStr) -> Option<usize> {
    // SAFETY: each of them is 64 bits, as a word is on every supported system.
    symbol(name).map(|address| unsafe { word_at(address) })
}

/// # Safety
/// There must be a word at `address` that nothing is writing.
unsafe fn word_at(address: usize) -> usize {
    // SAFETY: as the caller vouches.
    unsafe { *(address as *const usize) }
}

#[cfg(unix)]
fn symbol(name: &CStr) -> Option<usize> {
    // SAFETY: the name is terminated.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address as usize)
}

#[cfg(windows)]
fn symbol(name: &CStr) -> Option<usize> {
    use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
    // SAFETY: both names are terminated. A null module stands for the program, which is searched too.
    let address = unsafe {
        GetProcAddress(GetModuleHandleA(c"jvm.dll".as_ptr().cast()), name.as_ptr().cast())
    };
    address.map(|it| it as usize)
}
