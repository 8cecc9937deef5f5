/* A calibration's trees are quoted strings of hundreds of kilobytes, and libyaml would spend most of a
 * prediction's time scanning them. They are taken out before it parses, and put back as values. */
#ifndef WC_IO_YAML_BLOBS_H
#define WC_IO_YAML_BLOBS_H

#include "base/memory.h"
#include "base/text.h"

enum { WC_MOST_BLOBS = 256 };

/* Zero-initialise to use. */
typedef struct {
    wc_text rest; /* the text with a marker for each blob, on the same lines; empty if there is no blob */
    const char *values[WC_MOST_BLOBS];
    size_t count;
    wc_pool pool;
} wc_yaml_blobs;

/* `text` ends with a zero byte. False when memory runs out. */
bool wc_yaml_blobs_take(const char *text, wc_yaml_blobs *blobs);
/* The blob that `value` is the marker of, or else `value`. */
const char *wc_yaml_blobs_restore(const wc_yaml_blobs *blobs, const char *value);
void wc_yaml_blobs_free(wc_yaml_blobs *blobs);

#endif
