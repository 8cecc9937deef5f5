/* Base64 (RFC 4648), for binary data inside YAML. */
#ifndef WC_BASE_BASE64_H
#define WC_BASE_BASE64_H

#include "base/text.h"

void wc_base64_encode(wc_text *out, const void *data, size_t size_bytes);
/* False unless `text` holds exactly `size_bytes`. */
bool wc_base64_decode(const char *text, void *data, size_t size_bytes);

#endif
