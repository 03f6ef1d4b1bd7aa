//! Tells Java of the buffers that went to disk.

use std::path::Path;

use jni::sys::jvalue;

use crate::bridge::Jvm;

/// As `Host::spilled`.
pub fn report(scope: &str, folder: &Path, bytes: u64) {
    Jvm::attempt(|jvm| {
        let (scope, folder) = (jvm.new_string(scope)?, jvm.new_string(&folder.to_string_lossy())?);
        let arguments = [jvalue { l: scope }, jvalue { l: folder }, jvalue { j: bytes as i64 }];
        let method = (c"spilled", c"(Ljava/lang/String;Ljava/lang/String;J)V");
        // SAFETY: the arguments are those of the descriptor.
        unsafe { jvm.call_static(c"io/tensorscope/internal/Events", method, &arguments) }
    });
}
