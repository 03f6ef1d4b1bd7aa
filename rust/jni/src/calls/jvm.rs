//! What Java cannot ask of its own JVM in every runtime image.

use jni::sys::jobject;
use tensorscope_base::Result;

use crate::bridge::{JavaCall, JavaType, Jvm, Output};

/// The options that the JVM was started with, from every source, in the order in which they apply.
pub struct JvmOptions;

impl Output for JvmOptions {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::direct("String[]", "[Ljava/lang/String;");

    /// The public way to this list needs `java.management`, which a runtime image may lack.
    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        let method = (c"getRuntimeArguments", c"()[Ljava/lang/String;");
        // SAFETY: the method has no arguments.
        unsafe { call.jvm().call_static(c"jdk/internal/misc/VM", method, &[]) }
    }
}

bridge! {
    class JvmCalls;

    /// They say what a failed allocation of an array would set off.
    fn jvm_options() -> JvmOptions {
        Ok(JvmOptions)
    }

    /// A full collection, for a JVM that ignores `System.gc()`.
    fn force_collection() -> () {
        Jvm::force_collection();
        Ok(())
    }
}
