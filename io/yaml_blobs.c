#include "io/yaml_blobs.h"

#include <string.h>

#define MARKER "wavecast blob "
enum { LEAST_BLOB_BYTES = 4096 };

bool wc_yaml_blobs_take(const char *text, wc_yaml_blobs *blobs)
{
    const char *copied = text;
    for (const char *line = text; *line && blobs->count < WC_MOST_BLOBS;) {
        /* Only `key: "VALUE"` on one line and without escapes, which YAML reads as exactly VALUE. */
        const char *value = line + strspn(line, " ");
        value += strspn(value, "abcdefghijklmnopqrstuvwxyz_");
        const char *end = value;
        if (strncmp(value, ": \"", 3) == 0) {
            value += 3;
            end = value + strcspn(value, "\"\\\n");
        }
        if (end - value >= LEAST_BLOB_BYTES && *end == '"') {
            wc_text_append(&blobs->rest, copied, (size_t)(value - copied));
            wc_text_printf(&blobs->rest, MARKER "%zu", blobs->count);
            if (!(blobs->values[blobs->count++] = wc_pool_copy(&blobs->pool, value, (size_t)(end - value))))
                return false;
            copied = end;
        }
        line = end + strcspn(end, "\n");
        line += *line == '\n';
    }
    if (blobs->count)
        wc_text_append(&blobs->rest, copied, strlen(copied));
    return !blobs->rest.failed;
}

const char *wc_yaml_blobs_restore(const wc_yaml_blobs *blobs, const char *value)
{
    int64_t index;
    const bool is_marker = strncmp(value, MARKER, strlen(MARKER)) == 0 &&
                           wc_parse_integer(value + strlen(MARKER), &index) && index >= 0 &&
                           (size_t)index < blobs->count;
    return is_marker ? blobs->values[index] : value;
}

void wc_yaml_blobs_free(wc_yaml_blobs *blobs)
{
    wc_text_free(&blobs->rest);
    wc_pool_free(&blobs->pool);
}
