#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void wc_error_set(wc_error *err, wc_status status, const char *format, ...)
{
    if (!err)
        return;
    /* Built aside, because an argument may be the old message. */
    wc_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *err = fresh;
}

void wc_error_locate(wc_error *err, const char *format, ...)
{
    if (!err)
        return;
    char place[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    wc_error_set(err, err->status, "%s: %s", place, err->message);
}

void wc_report(const wc_reporter *reporter, wc_message_level level, const char *format, ...)
{
    if (!reporter || !reporter->handler)
        return;
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reporter->handler(reporter->user, level, message);
}
