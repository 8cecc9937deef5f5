#include "io/rocm/arguments.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

char *wc_find_command(char *text, const char *program)
{
    while ((text = strstr(text, program))) {
        text += strlen(program);
        if (wc_after_prefix(text, ".exe"))
            text += strlen(".exe");
        text += *text == ':' || *text == '"';
        if (*text == ' ')
            return text + strspn(text, " ");
    }
    return NULL;
}

void wc_join_continued_lines(wc_log *log)
{
    size_t length = strlen(log->text);
    if (!length || log->text[length - 1] != '\\')
        return;
    char joined[WC_LOG_LINE_BYTES];
    memcpy(joined, log->text, length + 1);
    while (joined[length - 1] == '\\') {
        joined[length - 1] = ' ';
        wc_log_use(log);
        if (!wc_log_next(log))
            break;
        const size_t added = strnlen(log->text, sizeof joined - length - 1);
        memcpy(joined + length, log->text, added);
        length += added;
        joined[length] = '\0';
    }
    memcpy(log->text, joined, length + 1);
}

static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]) && word[1] != '.';
}

static bool ends_command(const char *word)
{
    return strchr("|>&;#", word[0]) || wc_after_prefix(word, "2>");
}

bool wc_arguments_parse(char *text, wc_arguments *arguments)
{
    char *words[2 * WC_MOST_ARGUMENTS];
    const size_t count = wc_split_words(text, " \"'`;", words, WC_COUNT(words));
    arguments->count = 0;
    for (size_t i = 0; i < count && !ends_command(words[i]) && arguments->count < WC_MOST_ARGUMENTS; i++) {
        if (!is_option(words[i]))
            continue;
        char *name = words[i] + 1 + (words[i][1] == '-'), *equals = strchr(name, '=');
        const char *value = "";
        if (equals) {
            *equals = '\0';
            value = equals + 1;
        } else if (name == words[i] + 1 && isdigit((unsigned char)name[1])) {
            /* "-m1024": the letter moves onto its dash to make room for an end. */
            words[i][0] = name[0];
            value = name + 1;
            *name-- = '\0';
        } else if (i + 1 < count && !is_option(words[i + 1]) && !ends_command(words[i + 1])) {
            value = words[++i];
        }
        arguments->items[arguments->count++] = (wc_pair){name, value};
    }
    return count < WC_COUNT(words) && arguments->count < WC_MOST_ARGUMENTS;
}

char *wc_trim(char *text)
{
    text += strspn(text, " \"'");
    size_t length = strlen(text);
    while (length && strchr(" \"'", text[length - 1]))
        text[--length] = '\0';
    return text;
}

size_t wc_split_cells(char *text, char **cells, size_t capacity)
{
    size_t count = 0;
    bool in_brackets = false;
    for (char *letter = text; count < capacity; letter++) {
        const char mark = *letter;
        if (mark == '(' || mark == ')')
            in_brackets = mark == '(';
        if (mark && (mark != ',' || in_brackets))
            continue;
        *letter = '\0';
        cells[count++] = wc_trim(text);
        text = letter + 1;
        if (!mark)
            break;
    }
    return count;
}

const char *wc_argument(const wc_arguments *arguments, const char *names, const char *fallback)
{
    int (*const compare)(const char *, const char *, size_t) =
        arguments->ignores_case ? strncasecmp : strncmp;
    size_t found = 0;
    for (const char *name = names; *name;) {
        const size_t length = strcspn(name, "|");
        for (size_t i = found; i < arguments->count; i++) {
            const char *given = arguments->items[i].name;
            if ((given[0] | 0x20) == (name[0] | 0x20) && compare(given, name, length) == 0 && !given[length])
                found = i + 1;
        }
        name += length + (name[length] == '|');
    }
    return found ? arguments->items[found - 1].value : fallback;
}

wc_status wc_argument_integer(const wc_arguments *arguments, const char *names, int64_t least, int64_t *value,
                              wc_error *err)
{
    const char *text = wc_argument(arguments, names, NULL);
    int64_t parsed = *value;
    if (text && (!wc_parse_integer(text, &parsed) || parsed < least || parsed > INT32_MAX))
        return wc_fail(err, WC_ERR_INPUT, "%.*s is '%.40s', must be a whole number from %lld to %d",
                       (int)strcspn(names, "|"), names, text, (long long)least, INT32_MAX);
    *value = parsed;
    return WC_OK;
}
