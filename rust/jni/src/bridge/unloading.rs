//! Keeps the library in the process after the JVM unloads it.
//!
//! Threads that have called into it still have its thread-local values to destroy, and a fresh load
//! would take thread-local slots that nothing gives back. On Linux a flag in `build.rs` does this,
//! and macOS never unloads a library that has thread-locals.

/// Makes the system ignore any request to unload this library.
pub fn stay_loaded() {
    #[cfg(windows)]
    {
        use windows_sys::Win32::System::LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN,
            GetModuleHandleExW,
        };
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        let mut module = std::ptr::null_mut();
        // SAFETY: with these flags the name is any address in the library, and is not read.
        unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut module) };
    }
}
