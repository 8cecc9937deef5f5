/* Filling a wc_error, and sending messages that are not errors. */
#ifndef WC_BASE_ERROR_H
#define WC_BASE_ERROR_H

#include "wavecast/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define WC_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define WC_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* `err` may be NULL in all of these. */
void wc_error_set(wc_error *err, wc_status status, const char *format, ...) WC_PRINTF(3);
/* A macro so that compilers and analysers see which status comes back. */
#define wc_fail(err, status, ...) (wc_error_set(err, status, __VA_ARGS__), (wc_status)(status))
#define wc_fail_memory(err) wc_fail(err, WC_ERR_SYSTEM, "out of memory")
/* Puts "PLACE: " before the message. */
void wc_error_locate(wc_error *err, const char *format, ...) WC_PRINTF(2);

typedef struct {
    wc_message_handler handler;
    void *user;
} wc_reporter;

/* Does nothing where `reporter` or its handler is NULL. */
void wc_report(const wc_reporter *reporter, wc_message_level level, const char *format, ...) WC_PRINTF(3);

#ifdef __cplusplus
}
#endif
#endif
