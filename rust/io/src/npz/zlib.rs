//! Deflate and CRC-32 from zlib-rs, through its C interface, which alone takes an allocator.

use std::ffi::{c_int, c_uint, c_ulong, c_void};
use std::ptr;

use libz_rs_sys as z;
use tensorscope_base::{Result, bail};
use tensorscope_core::{Context, Scratch};

/// Raw deflate with a 32 KiB window, as in zip archives.
const WINDOW_BITS: c_int = -15;
const MEMORY_LEVEL: c_int = 8;

pub(super) fn crc32(crc: u32, bytes: &[u8]) -> u32 {
    // SAFETY: the pointer and the length are a slice's.
    unsafe { z::crc32_z(crc as c_ulong, bytes.as_ptr(), bytes.len()) as u32 }
}

#[derive(Clone, Copy)]
pub(super) enum CodecMode {
    Inflate,
    Deflate,
}

/// What one [`Codec::step`] did.
pub(super) struct CodecStep {
    pub consumed: usize,
    pub produced: usize,
    pub ended: bool,
}

/// One compressed stream. All its state is in charged memory, so it needs no clean-up of its own.
pub(super) struct Codec {
    stream: z::z_stream,
    direction: CodecMode,
    _state: Scratch<u8>,
}

// SAFETY: the stream points only into its own state, and to buffers that each step sets anew.
unsafe impl Send for Codec {}

/// The one allocation that zlib-rs makes for a stream.
struct Allocation<'a> {
    ctx: Context<'a>,
    made: Option<Result<Scratch<u8>>>,
}

/// # Safety
/// `opaque` must point to an [`Allocation`] that nothing else is using.
unsafe extern "C" fn allocate(opaque: *mut c_void, count: c_uint, size: c_uint) -> *mut c_void {
    // SAFETY: the caller promises it.
    let allocation = unsafe { opaque.cast::<Allocation>().as_mut() };
    let Some(Allocation { ctx, made: made @ None }) = allocation else { return ptr::null_mut() };
    let state = made.insert(ctx.zeroed_scratch(count as usize * size as usize));
    state.as_mut().map_or(ptr::null_mut(), |state| state.as_mut_ptr().cast())
}

extern "C" fn keep(_: *mut c_void, _: *mut c_void) {}

impl Codec {
    pub fn new(ctx: &Context, direction: CodecMode) -> Result<Self> {
        let mut allocation = Allocation { ctx: *ctx, made: None };
        let mut stream = z::z_stream {
            zalloc: Some(allocate),
            zfree: Some(keep),
            opaque: (&raw mut allocation).cast(),
            ..Default::default()
        };
        let (version, size) = (z::zlibVersion(), size_of::<z::z_stream>() as c_int);
        // SAFETY: the stream is initialised, and `allocation` outlives the call.
        let status = unsafe {
            match direction {
                CodecMode::Inflate => z::inflateInit2_(&mut stream, WINDOW_BITS, version, size),
                CodecMode::Deflate => z::deflateInit2_(
                    &mut stream,
                    z::Z_DEFAULT_COMPRESSION,
                    z::Z_DEFLATED,
                    WINDOW_BITS,
                    MEMORY_LEVEL,
                    z::Z_DEFAULT_STRATEGY,
                    version,
                    size,
                ),
            }
        };
        stream.opaque = ptr::null_mut();
        let state = allocation.made.expect("zlib allocates its state")?;
        assert_eq!(status, z::Z_OK, "zlib did not start");
        Ok(Self { stream, direction, _state: state })
    }

    /// Converts what it can of `input` into `output`. `last` says that no more input will follow.
    pub fn step(&mut self, input: &[u8], output: &mut [u8], last: bool) -> Result<CodecStep> {
        let clamp = |len: usize| c_uint::try_from(len).unwrap_or(c_uint::MAX);
        let (offered, room, stream) = (clamp(input.len()), clamp(output.len()), &mut self.stream);
        (stream.next_in, stream.avail_in) = (input.as_ptr(), offered);
        (stream.next_out, stream.avail_out) = (output.as_mut_ptr(), room);
        let flush = if last { z::Z_FINISH } else { z::Z_NO_FLUSH };
        // SAFETY: the stream was started in this direction, its state is alive, and its buffers are
        // the two slices. Unlike zlib, zlib-rs lets a stream move.
        let status = unsafe {
            match self.direction {
                CodecMode::Inflate => z::inflate(stream, flush),
                CodecMode::Deflate => z::deflate(stream, flush),
            }
        };
        if !matches!(status, z::Z_OK | z::Z_STREAM_END | z::Z_BUF_ERROR) {
            bail!(Format, "its compressed data is corrupt");
        }
        Ok(CodecStep {
            consumed: (offered - stream.avail_in) as usize,
            produced: (room - stream.avail_out) as usize,
            ended: status == z::Z_STREAM_END,
        })
    }
}
