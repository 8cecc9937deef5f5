#include "io/text_decode.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

static bool starts_with(const char *data, size_t length, const char *mark)
{
    return length >= strlen(mark) && memcmp(data, mark, strlen(mark)) == 0;
}

static wc_status from_utf16(const char *path, const char *data, size_t length, wc_text *text, wc_error *err)
{
    iconv_t converter = iconv_open("UTF-8", data[0] == '\xff' ? "UTF-16LE" : "UTF-16BE");
    if ((intptr_t)converter == -1)
        return wc_fail(err, WC_ERR_SYSTEM, "%s: this system cannot convert UTF-16; save it as UTF-8", path);
    const size_t mark_bytes = 2;
    char *rest = (char *)data + mark_bytes;
    length -= mark_bytes;
    bool is_valid = true;
    while (length && is_valid) {
        char block[4096], *end = block;
        size_t room = sizeof block;
        is_valid = iconv(converter, &rest, &length, &end, &room) != (size_t)-1 || errno == E2BIG;
        wc_text_append(text, block, sizeof block - room);
    }
    iconv_close(converter);
    if (!is_valid)
        return wc_fail(err, WC_ERR_INPUT, "%s: truncated or invalid UTF-16 at byte %td", path, rest - data);
    return WC_OK;
}

static wc_status refuse_binary(const char *path, const char *data, size_t length, wc_error *err)
{
    static const struct {
        const char *mark, *advice;
    } known[] = {
        {"PK\3\4", "a zip archive or a spreadsheet (xlsx, ods); unpack it, or save the sheet as CSV"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
        {"\x1f\x8b", "compressed; unpack it with gunzip"},
        {"BZh91AY", "compressed; unpack it with bunzip2"},
        {"SQLite format 3", "an SQLite database; export its rows as CSV"},
    };
    for (size_t i = 0; i < WC_COUNT(known); i++)
        if (starts_with(data, length, known[i].mark))
            return wc_fail(err, WC_ERR_INPUT, "%s: a binary file: it is %s", path, known[i].advice);
    const char *zero = memchr(data, '\0', length);
    if (zero)
        return wc_fail(err, WC_ERR_INPUT,
                       "%s: a binary file in no format that wavecast reads (byte %td is zero); text must be "
                       "UTF-8, or UTF-16 with a byte-order mark",
                       path, zero - data);
    return WC_OK;
}

wc_status wc_text_decode(const char *path, const char **data, size_t *length, wc_text *storage, wc_error *err)
{
    const char *text = *data;
    size_t size_bytes = *length;
    if (starts_with(text, size_bytes, "\xff\xfe") || starts_with(text, size_bytes, "\xfe\xff")) {
        const wc_status status = from_utf16(path, text, size_bytes, storage, err);
        if (status)
            return status;
        text = wc_text_string(storage);
        size_bytes = storage->length;
    } else if (starts_with(text, size_bytes, "\xef\xbb\xbf")) {
        text += 3;
        size_bytes -= 3;
    }
    const wc_status status = refuse_binary(path, text, size_bytes, err);
    if (status)
        return status;
    if (!memchr(text, '\n', size_bytes) && memchr(text, '\r', size_bytes)) {
        if (!storage->data)
            wc_text_append(storage, text, size_bytes);
        for (size_t i = 0; i < storage->length; i++)
            if (storage->data[i] == '\r')
                storage->data[i] = '\n';
        text = wc_text_string(storage);
    }
    if (storage->failed)
        return wc_fail_memory(err);
    *data = text;
    *length = size_bytes;
    return WC_OK;
}
