/**
 * Tensors from and to those types of the JDK that not every runtime has: {@link
 * io.tensorscope.interop.Images} needs the module {@code java.desktop}, and {@link
 * io.tensorscope.interop.Segments} needs JDK 22. The rest of the library needs neither.
 */
package io.tensorscope.interop;
