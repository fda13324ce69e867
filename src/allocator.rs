//! The command's allocator: mimalloc for small blocks, and the system for large ones.
//!
//! The large ones are state tables and graphs. The system grows them without a copy, takes them back at once,
//! and can give them huge pages. Huge pages for everything would triple the memory of a short run.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::LazyLock;

use mimalloc::MiMalloc;

const LARGE: usize = 1 << 20;

pub struct Allocator;

/// mimalloc reserves address space a gigabyte at a time, so it is left out where that is limited.
static HAS_ROOM: LazyLock<bool> = LazyLock::new(|| address_space().is_none());

/// The limit on this process's address space, if it has one.
pub fn address_space() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(unix))]
    None
}

#[inline]
fn source(size: usize) -> &'static dyn GlobalAlloc {
    if size < LARGE && *HAS_ROOM { &MiMalloc } else { &System }
}

#[inline]
fn advised(block: *mut u8, _size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if _size >= 2 * LARGE && !block.is_null() {
        // From the start of the first page, so that the mapping stays in one piece and can be moved whole.
        let offset = block.addr() % rustix::param::page_size();
        // SAFETY: the pages are mapped, and this advice changes neither their contents nor their access.
        let _ = unsafe {
            rustix::mm::madvise(
                block.wrapping_sub(offset).cast(),
                _size + offset,
                rustix::mm::Advice::LinuxHugepage,
            )
        };
    }
    block
}

// SAFETY: the size of a block alone decides its source, so each goes back to the one that it came from.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on, here and below.
        advised(unsafe { source(layout.size()).alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { source(layout.size()).alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { source(layout.size()).dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above. A block that changes its source is copied into a new one that does not overlap it.
        unsafe {
            if (layout.size() < LARGE) == (size < LARGE) {
                return advised(source(size).realloc(block, layout, size), size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
