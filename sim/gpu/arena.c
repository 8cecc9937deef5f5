#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for memfd_create
#include "sim/gpu/arena.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/random.h"

/* Linux allows a process some 65,000 mappings. */
#define BLOCK_BYTES ((size_t)4 << 20)
#define MOST_BYTES (128.0 * (1 << 30))

/* Each half is between 1/8 and 32 as f16, and a pair is an ordinary number as f32 and f64. */
static bool make_noise(wc_arena *arena)
{
    arena->noise = memfd_create("wavecast", MFD_CLOEXEC);
    arena->has_noise = arena->noise >= 0;
    uint64_t state = 1, words[4096];
    for (size_t done = 0; arena->has_noise && done < BLOCK_BYTES; done += sizeof words) {
        for (size_t i = 0; i < WC_COUNT(words); i++)
            words[i] = (wc_random_next(&state) & UINT64_C(0x9fff9fff9fff9fff)) + UINT64_C(0x3000300030003000);
        if (write(arena->noise, words, sizeof words) != (ssize_t)sizeof words)
            return false;
    }
    return arena->has_noise;
}

wc_status wc_arena_allocate(wc_arena *arena, double size_bytes, void **buffer, wc_error *err)
{
    if (arena->count == WC_MOST_BUFFERS || arena->total_bytes + size_bytes > MOST_BYTES)
        return wc_fail(err, WC_ERR_INPUT,
                       "the kernel needs %zu buffers of %.4g GiB in all; the simulator takes %d and 128 GiB",
                       arena->count + 1, (arena->total_bytes + size_bytes) / (1 << 30), WC_MOST_BUFFERS);
    /* A spare block follows, so that an access a little too far is reported and does not crash. */
    const size_t mapped_bytes = ((size_t)size_bytes / BLOCK_BYTES + 2) * BLOCK_BYTES;
    char *start =
        arena->has_noise || make_noise(arena)
            ? mmap(NULL, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
            : MAP_FAILED;
    bool is_mapped = start != MAP_FAILED;
    if (is_mapped) {
        arena->buffers[arena->count].start = start;
        arena->buffers[arena->count].size_bytes = (size_t)size_bytes;
        arena->buffers[arena->count++].mapped_bytes = mapped_bytes;
        arena->total_bytes += size_bytes;
    }
    for (size_t at = 0; is_mapped && at < mapped_bytes; at += BLOCK_BYTES)
        is_mapped = mmap(start + at, BLOCK_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, arena->noise, 0) != MAP_FAILED;
    if (!is_mapped)
        return wc_fail(err, WC_ERR_SYSTEM, "cannot map %.0f bytes for the kernel's data: %s", size_bytes,
                       strerror(errno));
    *buffer = start;
    return WC_OK;
}

void wc_arena_free(wc_arena *arena)
{
    for (size_t i = 0; i < arena->count; i++)
        munmap(arena->buffers[i].start, arena->buffers[i].mapped_bytes);
    if (arena->has_noise)
        close(arena->noise);
    *arena = (wc_arena){0};
}
