#include "kernel/base.h"

#include "kernel/simd.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALL_PAGE = 4096, HUGE_PAGE = 2 << 20, LARGE = 2 * HUGE_PAGE };

/* A message cut to fit must still be UTF-8, so an unfinished last character goes too. */
static void trim_cut_character(ge_error *err)
{
    size_t n = strlen(err->message);
    if (n + 1 < sizeof err->message)
        return;
    while (n > 0 && ((unsigned char)err->message[n - 1] & 0xC0) == 0x80)
        n--;
    err->message[n > 0 ? n - 1 : 0] = '\0';
}

void ge_error_set(ge_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    trim_cut_character(err);
}

void ge_error_prefix(ge_error *err, const char *format, ...)
{
    const ge_error cause = *err;
    ge_error prefix;
    va_list args;
    va_start(args, format);
    vsnprintf(prefix.message, sizeof prefix.message, format, args);
    va_end(args);
    ge_error_set(err, "%s: %s", prefix.message, cause.message);
}

static void *out_of_memory(size_t count, size_t size, ge_error *err)
{
    ge_error_set(err, "out of memory (%.0f bytes wanted)", (double)count * (double)size);
    return NULL;
}

void *ge_alloc(size_t count, size_t size, ge_error *err)
{
    void *memory = calloc(GE_MAX(count, 1), GE_MAX(size, 1));
    return memory ? memory : out_of_memory(count, size, err);
}

static void *on_huge_pages(void *memory, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    const size_t before = (uintptr_t)memory % SMALL_PAGE;
    if (bytes >= LARGE)
        madvise((char *)memory - before, before + bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

void *ge_alloc_large(size_t bytes, ge_error *err)
{
    void *memory = NULL;
    if (bytes < LARGE)
        memory = malloc(GE_MAX(bytes, 1));
    else if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0)
        memory = NULL;
    return memory ? on_huge_pages(memory, bytes) : out_of_memory(1, bytes, err);
}

bool ge_grow(void *address_of_at, size_t *capacity, size_t wanted, size_t size, ge_error *err)
{
    const size_t count = GE_MAX(wanted, *capacity + *capacity / 2 + 16);
    void *at = NULL;
    memcpy((void *)&at, address_of_at, sizeof at);
    at = count <= PTRDIFF_MAX / size ? realloc(at, count * size) : NULL;
    if (!at) {
        out_of_memory(count, size, err);
        return false;
    }
    on_huge_pages(at, count * size);
    memcpy(address_of_at, (void *)&at, sizeof at);
    *capacity = count;
    return true;
}

struct ge_arena_block {
    struct ge_arena_block *older;
    double data[];
};

void *ge_arena_alloc(ge_arena *arena, size_t bytes, ge_error *err)
{
    bytes = (bytes + 7) & ~(size_t)7;
    if (!arena->newest || bytes > arena->size - arena->used) {
        const size_t usual = GE_MIN(2 * arena->size + 512, LARGE - sizeof *arena->newest);
        const size_t size = GE_MAX(bytes, usual);
        struct ge_arena_block *block = ge_alloc_large(sizeof *block + size, err);
        if (!block)
            return NULL;
        block->older = arena->newest;
        *arena = (ge_arena){block, 0, size};
    }
    arena->used += bytes;
    return (char *)arena->newest->data + arena->used - bytes;
}

void *ge_arena_copy(ge_arena *arena, const void *data, size_t bytes, ge_error *err)
{
    void *copy = ge_arena_alloc(arena, bytes, err);
    return copy && bytes ? memcpy(copy, data, bytes) : copy;
}

void ge_arena_adopt(ge_arena *arena, ge_arena *from)
{
    if (!from->newest)
        return;
    struct ge_arena_block *oldest = from->newest;
    while (oldest->older)
        oldest = oldest->older;
    oldest->older = arena->newest;
    *arena = *from;
    *from = (ge_arena){0};
}

void ge_arena_free(ge_arena *arena)
{
    while (arena->newest) {
        struct ge_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (ge_arena){0};
}

ge_box ge_box_of(const ge_xy *xy, size_t count)
{
    /* Both ends at once, as each minimum has to wait for the one before. */
    vd2 low = {INFINITY, INFINITY}, high = -low;
    for (size_t i = 0; 2 * i < count; i++) {
        const vd2 a = {xy[i].x, xy[i].y}, b = {xy[count - 1 - i].x, xy[count - 1 - i].y};
        low = vd2_min(low, vd2_min(a, b));
        high = vd2_max(high, vd2_max(a, b));
    }
    return (ge_box){low[0], low[1], high[0], high[1]};
}

static uint32_t spread_bits(uint32_t v)
{
    v = (v | v << 8) & 0x00FF00FFU;
    v = (v | v << 4) & 0x0F0F0F0FU;
    v = (v | v << 2) & 0x33333333U;
    return (v | v << 1) & 0x55555555U;
}

uint32_t ge_locality_key(ge_box bounds, ge_xy point)
{
    const double side = ge_box_longer_side(bounds);
    if (!(side > 0))
        return 0;
    return spread_bits((uint32_t)((point.x - bounds.xmin) / side * 65535)) |
           spread_bits((uint32_t)((point.y - bounds.ymin) / side * 65535)) << 1;
}

static void sort_by_insertion(uint64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint64_t key = keys[i];
        size_t to = i;
        for (; to > 0 && keys[to - 1] > key; to--)
            keys[to] = keys[to - 1];
        keys[to] = key;
    }
}

/* By bytes from the highest that differs, in place: several times quicker than qsort. */
void ge_sort_keys(uint64_t *keys, size_t count)
{
    enum { FEW = 48 };
    if (count <= FEW) {
        sort_by_insertion(keys, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= keys[i] ^ keys[0];
    if (differing == 0)
        return;
    const int shift = GE_MAX(56 - __builtin_clzll(differing), 0);
    size_t next[256], end[256] = {0};
    for (size_t i = 0; i < count; i++)
        end[keys[i] >> shift & 255]++;
    for (size_t digit = 0, start = 0; digit < 256; digit++) {
        next[digit] = start;
        start = end[digit] += start;
    }
    for (size_t digit = 0, start = 0; digit < 256; start = end[digit++]) {
        while (next[digit] < end[digit]) {
            const size_t at = next[digit], home = next[keys[at] >> shift & 255]++;
            const uint64_t key = keys[at];
            keys[at] = keys[home];
            keys[home] = key;
        }
        ge_sort_keys(keys + start, end[digit] - start);
    }
}
