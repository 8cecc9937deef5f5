#include "base/base64.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void wc_base64_encode(wc_text *out, const void *data, size_t size_bytes)
{
    const unsigned char *bytes = data;
    for (size_t at = 0; at < size_bytes; at += 3) {
        const size_t count = size_bytes - at < 3 ? size_bytes - at : 3;
        uint32_t bits = 0;
        char group[4] = {'=', '=', '=', '='};
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= count; i++)
            group[i] = alphabet[bits >> (18 - 6 * i) & 63];
        wc_text_append(out, group, sizeof group);
    }
}

bool wc_base64_decode(const char *text, void *data, size_t size_bytes)
{
    if (strlen(text) != (size_bytes + 2) / 3 * 4)
        return false;
    unsigned char values[256], *bytes = data;
    memset(values, 0xff, sizeof values);
    for (unsigned char value = 0; value < 64; value++)
        values[(unsigned char)alphabet[value]] = value;
    uint32_t bits = 0, held = 0;
    for (size_t at = 0; at < size_bytes; text++) {
        const unsigned char value = values[(unsigned char)*text];
        if (value > 63)
            return false;
        bits = bits << 6 | value;
        if ((held += 6) >= 8)
            bytes[at++] = (unsigned char)(bits >> (held -= 8));
    }
    return true;
}
