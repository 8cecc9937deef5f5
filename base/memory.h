/* Growing arrays, and a pool for many small strings that are freed together. */
#ifndef WC_BASE_MEMORY_H
#define WC_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

/* Makes room for `count` items in the array whose pointer is at `array_address`. New room is zeroed. */
bool wc_reserve(void *array_address, size_t *capacity, size_t count, size_t item_bytes);

/* Zero-initialise to use. Strings never move. */
typedef struct {
    struct wc_pool_block *newest;
    size_t used_bytes;
} wc_pool;

/* A terminated copy of `length` bytes, or NULL when memory runs out. */
char *wc_pool_copy(wc_pool *pool, const char *text, size_t length);
char *wc_pool_string(wc_pool *pool, const char *text);
void wc_pool_free(wc_pool *pool);

#endif
