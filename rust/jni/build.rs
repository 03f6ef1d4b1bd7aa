//! Linker flags.

fn main() {
    let flag = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        // See `bridge/unloading.rs`.
        Ok("linux") => Some("-z,nodelete"),
        // The default name is the library's path on the machine that built it.
        Ok("macos") => Some("-install_name,@rpath/libtensorscope.dylib"),
        _ => None,
    };
    if let Some(flag) = flag {
        println!("cargo::rustc-link-arg-cdylib=-Wl,{flag}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
