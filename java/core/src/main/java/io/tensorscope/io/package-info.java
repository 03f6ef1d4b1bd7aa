/**
 * Reads, maps and writes the files that Python tools use: {@link io.tensorscope.io.Npy}, {@link
 * io.tensorscope.io.Npz} and {@link io.tensorscope.io.SafeTensors}.
 *
 * <p>The three classes share these rules.
 *
 * <ul>
 *   <li>A loaded tensor belongs to the current scope. A load that fails leaves nothing behind.
 *   <li>Bad contents give a {@link io.tensorscope.io.TensorFormatException}. A valid file that does
 *       not fit gives a {@link io.tensorscope.TensorOutOfMemoryException}.
 *   <li>{@code read} copies. {@code map} uses the file's bytes in place, so they are not charged,
 *       but the file must then not be truncated while the tensor is open.
 *   <li>{@code write} replaces a file all at once or not at all, and takes any view.
 *   <li>A stream is left open.
 * </ul>
 */
package io.tensorscope.io;
