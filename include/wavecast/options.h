/* What a command line says besides its files: `--NAME VALUE` options and `key=value` fields. */
#ifndef WAVECAST_OPTIONS_H
#define WAVECAST_OPTIONS_H

#include <stddef.h>

#include "status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wc_options wc_options;

/* NULL when memory runs out. Any call that takes options also takes NULL for none. */
wc_options *wc_options_new(void);
void wc_options_free(wc_options *options);

/* `name` is the flag without its dashes, such as "device" or "set". A switch takes the value "". */
wc_status wc_options_add(wc_options *options, const char *name, const char *value, wc_error *err);
wc_status wc_options_add_field(wc_options *options, const char *key, const char *value, wc_error *err);
void wc_options_on_message(wc_options *options, wc_message_handler handler, void *user);

/* The last value given for `name`, or NULL. */
const char *wc_options_get(const wc_options *options, const char *name);
/* The index-th value of an option that may repeat, or NULL past the last. */
const char *wc_options_get_nth(const wc_options *options, const char *name, size_t index);

#ifdef __cplusplus
}
#endif
#endif
