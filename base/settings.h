/* A description file as a flat list of PATH = VALUE, and its binding to a struct through a schema.
 * Devices, clusters and calibrations all take this form, so `extend` and --set work alike for them. */
#ifndef WC_BASE_SETTINGS_H
#define WC_BASE_SETTINGS_H

#include <stddef.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    const char *path;   /* "memory.bandwidth_gb_s"; items of a list of sections are "nodes.0.count" */
    const char *value;  /* a list of plain values is joined by ", " */
    const char *source; /* where the figure comes from, or NULL */
    const char *file;   /* where it is written; NULL for an override */
    size_t line;
    bool is_unconfirmed; /* then the true value lies between low and high */
    double low, high;
} wc_setting;

/* Zero-initialise to use. */
typedef struct {
    wc_setting *items;
    size_t count, capacity;
    wc_pool pool;
} wc_settings;

void wc_settings_free(wc_settings *settings);
/* Copies the setting's strings, and replaces an earlier setting of the same path. */
wc_status wc_settings_put(wc_settings *settings, const wc_setting *setting, wc_error *err);
/* Applies one "PATH=VALUE". */
wc_status wc_settings_override(wc_settings *settings, const char *assignment, wc_error *err);
/* Puts into `settings` those of `from` whose path starts with `prefix`, without that prefix. */
wc_status wc_settings_merge(wc_settings *settings, const wc_settings *from, const char *prefix,
                            wc_error *err);
/* Removes every setting whose path starts with `prefix`. */
void wc_settings_remove(wc_settings *settings, const char *prefix);
const wc_setting *wc_settings_find(const wc_settings *settings, const char *path);
/* The value, or `fallback` where the path is absent. */
const char *wc_settings_text(const wc_settings *settings, const char *path, const char *fallback);
/* Puts "FILE:LINE: " or "--set: " before the message. */
void wc_setting_locate(const wc_setting *setting, wc_error *err);
/* Reads a list of numbers. Fails if there are more than `capacity`. */
wc_status wc_setting_numbers(const wc_setting *setting, double *values, size_t capacity, size_t *count,
                             wc_error *err);

typedef enum {
    WC_KEY_NUMBER,  /* double */
    WC_KEY_INTEGER, /* double that must be whole, since models compute in double */
    WC_KEY_CHOICE,  /* int: the index in `choices` */
    WC_KEY_TEXT,    /* const char *, which points into the settings */
} wc_key_type;

/* One key of a schema. A schema ends with a key without a path. */
typedef struct {
    const char *path;
    wc_key_type type;
    size_t offset;
    double least, most;
    const char *fallback; /* NULL: the key is required */
    const char *meaning;
    const char *const *choices; /* ends with NULL */
} wc_key;

const wc_key *wc_schema_find(const wc_key *schema, const char *path);
/* Refuses a setting that is in none of `schemas` (which ends with NULL), and suggests the nearest key. */
wc_status wc_settings_check_keys(const wc_settings *settings, const wc_key *const *schemas, wc_error *err);
/* Fills the schema's members of `target`. `what` names the file where a required key is missing. */
wc_status wc_settings_bind(const wc_settings *settings, const wc_key *schema, const char *what, void *target,
                           wc_error *err);

#endif
