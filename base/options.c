#include "base/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

wc_options *wc_options_new(void)
{
    return calloc(1, sizeof(wc_options));
}

void wc_options_free(wc_options *options)
{
    if (!options)
        return;
    free(options->flags.items);
    free(options->fields.items);
    wc_pool_free(&options->pool);
    free(options);
}

static wc_status add_pair(wc_pool *pool, wc_pairs *pairs, const char *name, const char *value, wc_error *err)
{
    char *lower = wc_pool_string(pool, name);
    const char *copy = wc_pool_string(pool, value ? value : "");
    if (!lower || !copy || !wc_reserve(&pairs->items, &pairs->capacity, pairs->count + 1, sizeof(wc_pair)))
        return wc_fail_memory(err);
    for (char *letter = lower; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    pairs->items[pairs->count++] = (wc_pair){lower, copy};
    return WC_OK;
}

static const char *last_value(const wc_pairs *pairs, const char *name)
{
    for (size_t i = pairs->count; i-- > 0;)
        if (strcmp(pairs->items[i].name, name) == 0)
            return pairs->items[i].value;
    return NULL;
}

wc_status wc_options_add(wc_options *options, const char *name, const char *value, wc_error *err)
{
    return add_pair(&options->pool, &options->flags, name, value, err);
}

wc_status wc_options_add_field(wc_options *options, const char *key, const char *value, wc_error *err)
{
    return add_pair(&options->pool, &options->fields, key, value, err);
}

void wc_options_on_message(wc_options *options, wc_message_handler handler, void *user)
{
    options->reporter = (wc_reporter){handler, user};
}

const char *wc_options_get(const wc_options *options, const char *name)
{
    return options ? last_value(&options->flags, name) : NULL;
}

const char *wc_options_get_nth(const wc_options *options, const char *name, size_t index)
{
    for (size_t i = 0; options && i < options->flags.count; i++)
        if (strcmp(options->flags.items[i].name, name) == 0 && index-- == 0)
            return options->flags.items[i].value;
    return NULL;
}

const wc_reporter *wc_options_reporter(const wc_options *options)
{
    return options ? &options->reporter : NULL;
}

wc_pairs wc_options_fields(const wc_options *options)
{
    return options ? options->fields : (wc_pairs){0};
}

const char *wc_options_field(const wc_options *options, const char *key)
{
    return options ? last_value(&options->fields, key) : NULL;
}

wc_status wc_options_check(const wc_options *options, const char *const *known, wc_error *err)
{
    for (size_t i = 0; options && i < options->flags.count; i++) {
        wc_hint hint = {.wrong = options->flags.items[i].name};
        for (const char *const *name = known; *name; name++)
            wc_hint_offer(&hint, *name);
        if (!hint.nearest || strcmp(hint.nearest, hint.wrong) != 0)
            return wc_fail(err, WC_ERR_INPUT, "option '%s' does not apply here; %s", hint.wrong,
                           wc_hint_text(&hint));
    }
    return WC_OK;
}
