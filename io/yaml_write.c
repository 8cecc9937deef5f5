#include "io/yaml_file.h"

#include <ctype.h>
#include <string.h>

void wc_yaml_write_scalar(wc_text *out, const char *value)
{
    bool is_plain = isalnum((unsigned char)value[0]);
    for (const char *letter = value; is_plain && *letter; letter++)
        is_plain = isalnum((unsigned char)*letter) || strchr("._+-", *letter);
    if (is_plain) {
        wc_text_append(out, value, strlen(value));
        return;
    }
    wc_text_append(out, "\"", 1);
    for (const char *letter = value; *letter; letter++) {
        if (iscntrl((unsigned char)*letter))
            wc_text_printf(out, "\\x%02x", *letter);
        else
            wc_text_printf(out, "%s%c", strchr("\"\\", *letter) ? "\\" : "", *letter);
    }
    wc_text_append(out, "\"", 1);
}

static void write_value(wc_text *out, const wc_setting *setting)
{
    const bool is_figure = setting->is_unconfirmed || setting->source;
    wc_text_printf(out, is_figure ? " {value: " : " ");
    wc_yaml_write_scalar(out, setting->value);
    if (setting->is_unconfirmed)
        wc_text_printf(out, ", range: [%.15g, %.15g]", setting->low, setting->high);
    if (setting->source) {
        wc_text_printf(out, ", source: ");
        wc_yaml_write_scalar(out, setting->source);
    }
    wc_text_printf(out, is_figure ? "}\n" : "\n");
}

/* Writes the settings from `first` on that share its first `prefix_length` characters. */
static void write_section(wc_text *out, const wc_settings *settings, size_t first, size_t prefix_length,
                          int depth)
{
    const wc_setting *items = settings->items;
    for (size_t i = first; i < settings->count; i++) {
        const char *path = items[i].path;
        if (strncmp(path, items[first].path, prefix_length) != 0)
            continue;
        const size_t name_end = prefix_length + strcspn(path + prefix_length, ".");
        size_t earlier = first;
        while (earlier < i && strncmp(items[earlier].path, path, name_end + 1) != 0)
            earlier++;
        if (earlier < i)
            continue;
        wc_text_printf(out, "%*s%.*s:", 2 * depth, "", (int)(name_end - prefix_length), path + prefix_length);
        if (path[name_end]) {
            wc_text_append(out, "\n", 1);
            write_section(out, settings, i, name_end + 1, depth + 1);
        } else {
            write_value(out, &items[i]);
        }
    }
}

void wc_yaml_write_settings(wc_text *out, const wc_settings *settings, int depth)
{
    write_section(out, settings, 0, 0, depth);
}
