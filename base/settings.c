#include "base/settings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

void wc_settings_free(wc_settings *settings)
{
    free(settings->items);
    wc_pool_free(&settings->pool);
    *settings = (wc_settings){0};
}

const wc_setting *wc_settings_find(const wc_settings *settings, const char *path)
{
    for (size_t i = 0; i < settings->count; i++)
        if (strcmp(settings->items[i].path, path) == 0)
            return &settings->items[i];
    return NULL;
}

const char *wc_settings_text(const wc_settings *settings, const char *path, const char *fallback)
{
    const wc_setting *setting = wc_settings_find(settings, path);
    return setting ? setting->value : fallback;
}

static bool keep_copy(wc_pool *pool, const char **text)
{
    return !*text || (*text = wc_pool_string(pool, *text));
}

wc_status wc_settings_put(wc_settings *settings, const wc_setting *setting, wc_error *err)
{
    wc_setting copy = *setting;
    wc_pool *pool = &settings->pool;
    if (!keep_copy(pool, &copy.path) || !keep_copy(pool, &copy.value) || !keep_copy(pool, &copy.source) ||
        !keep_copy(pool, &copy.file) ||
        !wc_reserve(&settings->items, &settings->capacity, settings->count + 1, sizeof copy))
        return wc_fail_memory(err);
    const wc_setting *earlier = wc_settings_find(settings, copy.path);
    settings->items[earlier ? (size_t)(earlier - settings->items) : settings->count++] = copy;
    return WC_OK;
}

wc_status wc_settings_override(wc_settings *settings, const char *assignment, wc_error *err)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment)
        return wc_fail(err, WC_ERR_INPUT, "--set '%s' must be PATH=VALUE, as in clock_mhz=1500", assignment);
    const char *path = wc_pool_copy(&settings->pool, assignment, (size_t)(equals - assignment));
    if (!path)
        return wc_fail_memory(err);
    return wc_settings_put(settings, &(wc_setting){.path = path, .value = equals + 1}, err);
}

wc_status wc_settings_merge(wc_settings *settings, const wc_settings *from, const char *prefix, wc_error *err)
{
    const size_t length = strlen(prefix);
    wc_status status = WC_OK;
    for (size_t i = 0; !status && i < from->count; i++) {
        wc_setting setting = from->items[i];
        if (strncmp(setting.path, prefix, length) != 0)
            continue;
        setting.path += length;
        status = wc_settings_put(settings, &setting, err);
    }
    return status;
}

void wc_settings_remove(wc_settings *settings, const char *prefix)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->count; i++)
        if (strncmp(settings->items[i].path, prefix, strlen(prefix)) != 0)
            settings->items[kept++] = settings->items[i];
    settings->count = kept;
}

void wc_setting_locate(const wc_setting *setting, wc_error *err)
{
    if (setting->file)
        wc_error_locate(err, "%s:%zu", setting->file, setting->line);
    else
        wc_error_locate(err, "--set");
}

wc_status wc_setting_numbers(const wc_setting *setting, double *values, size_t capacity, size_t *count,
                             wc_error *err)
{
    size_t found = 0;
    for (const char *next = setting->value; *(next += strspn(next, ", "));) {
        char *end;
        const double value = strtod(next, &end);
        if (end == next || !isfinite(value) || found == capacity) {
            wc_error_set(err, WC_ERR_INPUT, "%s is '%.60s', must be a list of at most %zu numbers",
                         setting->path, setting->value, capacity);
            wc_setting_locate(setting, err);
            return WC_ERR_INPUT;
        }
        values[found++] = value;
        next = end;
    }
    *count = found;
    return WC_OK;
}

const wc_key *wc_schema_find(const wc_key *schema, const char *path)
{
    for (; schema->path; schema++)
        if (strcmp(schema->path, path) == 0)
            return schema;
    return NULL;
}

wc_status wc_settings_check_keys(const wc_settings *settings, const wc_key *const *schemas, wc_error *err)
{
    for (size_t i = 0; i < settings->count; i++) {
        const wc_setting *setting = &settings->items[i];
        const wc_key *const *schema = schemas;
        while (*schema && !wc_schema_find(*schema, setting->path))
            schema++;
        if (*schema)
            continue;
        wc_hint hint = {.wrong = setting->path};
        for (schema = schemas; *schema; schema++)
            for (const wc_key *key = *schema; key->path; key++)
                wc_hint_offer(&hint, key->path);
        wc_error_set(err, WC_ERR_INPUT, "unknown key '%s'; %s", setting->path, wc_hint_text(&hint));
        wc_setting_locate(setting, err);
        return WC_ERR_INPUT;
    }
    return WC_OK;
}

static wc_status bind_choice(const wc_key *key, const char *value, void *member, wc_error *err)
{
    wc_hint hint = {.wrong = value};
    for (int index = 0; key->choices[index]; index++) {
        if (strcasecmp(key->choices[index], value) == 0) {
            memcpy(member, &index, sizeof index);
            return WC_OK;
        }
        wc_hint_offer(&hint, key->choices[index]);
    }
    return wc_fail(err, WC_ERR_INPUT, "%s is '%.80s'; %s", key->path, value, wc_hint_text(&hint));
}

static wc_status bind_number(const wc_key *key, const wc_setting *setting, void *member, wc_error *err)
{
    const bool is_whole = key->type == WC_KEY_INTEGER;
    double number;
    if (!wc_parse_number(setting->value, &number) || number < key->least || number > key->most ||
        (is_whole && number != floor(number)))
        return wc_fail(err, WC_ERR_INPUT, "%s is '%.80s', must be a %snumber from %.10g to %.10g", key->path,
                       setting->value, is_whole ? "whole " : "", key->least, key->most);
    if (setting->is_unconfirmed && (setting->low > number || setting->high < number ||
                                    setting->low < key->least || setting->high > key->most))
        return wc_fail(err, WC_ERR_INPUT,
                       "%s has the range [%g, %g], which must hold its value %g and lie within [%g, %g]",
                       key->path, setting->low, setting->high, number, key->least, key->most);
    memcpy(member, &number, sizeof number);
    return WC_OK;
}

wc_status wc_settings_bind(const wc_settings *settings, const wc_key *schema, const char *what, void *target,
                           wc_error *err)
{
    for (const wc_key *key = schema; key->path; key++) {
        const wc_setting fallback = {.path = key->path, .value = key->fallback};
        const wc_setting *setting = wc_settings_find(settings, key->path);
        if (!setting && !key->fallback)
            return wc_fail(err, WC_ERR_INPUT, "%s: the key '%s' is missing (%s)", what, key->path,
                           key->meaning);
        if (!setting)
            setting = &fallback;
        void *member = (char *)target + key->offset;
        wc_status status = WC_OK;
        if (key->type == WC_KEY_TEXT)
            memcpy(member, &setting->value, sizeof setting->value);
        else if (key->type == WC_KEY_CHOICE)
            status = bind_choice(key, setting->value, member, err);
        else
            status = bind_number(key, setting, member, err);
        if (status) {
            wc_setting_locate(setting, err);
            return status;
        }
    }
    return WC_OK;
}
