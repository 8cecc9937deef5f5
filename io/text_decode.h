/* From a file's bytes to text. */
#ifndef WC_IO_TEXT_DECODE_H
#define WC_IO_TEXT_DECODE_H

#include "base/text.h"

/* Drops a byte-order mark, converts UTF-16 and lines that end in CR alone, and refuses binary data. CRLF
 * stays. *data and *length are changed to the text, which lies in `storage` if it had to be copied. */
wc_status wc_text_decode(const char *path, const char **data, size_t *length, wc_text *storage,
                         wc_error *err);

#endif
