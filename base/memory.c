#include "base/memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct wc_pool_block {
    struct wc_pool_block *older;
    size_t size_bytes;
    char text[];
};

enum { FIRST_BLOCK_BYTES = 1024, LARGEST_BLOCK_BYTES = 1 << 20 };

bool wc_reserve(void *array_address, size_t *capacity, size_t count, size_t item_bytes)
{
    if (count <= *capacity)
        return true;
    size_t grown = *capacity + *capacity / 2 + 8;
    if (grown < count)
        grown = count;
    if (grown > SIZE_MAX / item_bytes)
        return false;
    char *items;
    memcpy(&items, array_address, sizeof items);
    items = realloc(items, grown * item_bytes);
    if (!items)
        return false;
    memset(items + *capacity * item_bytes, 0, (grown - *capacity) * item_bytes);
    memcpy(array_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

char *wc_pool_copy(wc_pool *pool, const char *text, size_t length)
{
    if (!pool->newest || pool->newest->size_bytes - pool->used_bytes <= length) {
        size_t size_bytes = pool->newest ? 2 * pool->newest->size_bytes : FIRST_BLOCK_BYTES;
        if (size_bytes > LARGEST_BLOCK_BYTES)
            size_bytes = LARGEST_BLOCK_BYTES;
        if (size_bytes <= length)
            size_bytes = length + 1;
        struct wc_pool_block *block = malloc(sizeof *block + size_bytes);
        if (!block)
            return NULL;
        block->older = pool->newest;
        block->size_bytes = size_bytes;
        *pool = (wc_pool){.newest = block};
    }
    char *copy = pool->newest->text + pool->used_bytes;
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    pool->used_bytes += length + 1;
    return copy;
}

char *wc_pool_string(wc_pool *pool, const char *text)
{
    return wc_pool_copy(pool, text, strlen(text));
}

void wc_pool_free(wc_pool *pool)
{
    while (pool->newest) {
        struct wc_pool_block *older = pool->newest->older;
        free(pool->newest);
        pool->newest = older;
    }
    pool->used_bytes = 0;
}
