#include "study/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

#define JOURNAL_MARK "wavecast sweep journal "
#define MOST_JOURNAL_BYTES ((size_t)1 << 31)
enum { PROGRESS_INTERVAL_S = 5 };

double wc_ledger_clock_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static uint64_t checksum(size_t index, const char *line, size_t length)
{
    return wc_hash(WC_HASH_SEED + index, line, length);
}

/* An entry starts with its line break, so that it stays whole after a torn one. */
void wc_ledger_write_entry(wc_text *text, size_t index, const char *line)
{
    wc_text_printf(text, "\n%zu %" PRIx64 " %s", index, checksum(index, line, strlen(line)), line);
}

static void append_to_journal(wc_ledger *ledger, const wc_text *text)
{
    errno = ENOSPC;
    if (!text->failed && write(ledger->journal, text->data, text->length) == (ssize_t)text->length)
        return;
    wc_report(ledger->jobs->reporter, WC_WARNING, "%s: cannot write: %s; later points cannot be resumed",
              ledger->jobs->journal_path, strerror(errno));
    close(ledger->journal);
    ledger->journal = -1;
}

/* Takes `line` over. */
static void put(wc_ledger *ledger, size_t index, char *line)
{
    pthread_mutex_lock(&ledger->lock);
    if (line && !ledger->lines[index]) {
        ledger->lines[index] = line;
        ledger->done++;
        wc_text entry = {0};
        if (ledger->journal >= 0) {
            wc_ledger_write_entry(&entry, index, line);
            append_to_journal(ledger, &entry);
        }
        wc_text_free(&entry);
    } else {
        free(line);
    }
    if (wc_ledger_clock_s() > ledger->reported_s + PROGRESS_INTERVAL_S) {
        ledger->reported_s = wc_ledger_clock_s();
        wc_report(ledger->jobs->reporter, WC_PROGRESS, "%zu of %zu points", ledger->done,
                  ledger->jobs->count);
    }
    pthread_mutex_unlock(&ledger->lock);
}

void wc_ledger_read(wc_ledger *ledger, const char *text, size_t length)
{
    for (const char *end, *start = memchr(text, '\n', length); start; start = end) {
        start++;
        end = memchr(start, '\n', length - (size_t)(start - text));
        const char *stop = end ? end : text + length;
        char *line;
        const size_t index = strtoull(start, &line, 10);
        const uint64_t sum = strtoull(line, &line, 16);
        if (line++ < stop && index < ledger->jobs->count &&
            sum == checksum(index, line, (size_t)(stop - line)))
            put(ledger, index, strndup(line, (size_t)(stop - line)));
    }
}

static wc_status read_journal(wc_ledger *ledger, const wc_text *header, bool *has_header, wc_error *err)
{
    const char *path = ledger->jobs->journal_path;
    struct stat facts;
    wc_text old = {0};
    if (stat(path, &facts) != 0)
        return WC_OK;
    if (!S_ISREG(facts.st_mode))
        return wc_fail(err, WC_ERR_INPUT, "%s: a journal must be a plain file", path);
    wc_status status = wc_file_read(path, MOST_JOURNAL_BYTES, &old, err);
    const char *text = wc_text_string(&old);
    *has_header = old.length > 0;
    if (!status && *has_header && strncmp(text, wc_text_string(header), header->length) != 0)
        status = wc_fail(err, WC_ERR_INPUT, "%s is %s; remove it, or name another file", path,
                         strncmp(text, JOURNAL_MARK, strlen(JOURNAL_MARK)) == 0
                             ? "the journal of a sweep with other inputs"
                             : "not the journal of a sweep");
    if (!status)
        wc_ledger_read(ledger, text, old.length);
    wc_text_free(&old);
    return status;
}

wc_status wc_ledger_open(wc_ledger *ledger, const wc_jobs *jobs, wc_error *err)
{
    *ledger = (wc_ledger){.jobs = jobs,
                          .lines = calloc(jobs->count + 1, sizeof *ledger->lines),
                          .journal = -1,
                          .reported_s = wc_ledger_clock_s()};
    pthread_mutex_init(&ledger->lock, NULL);
    if (!ledger->lines)
        return wc_fail_memory(err);
    if (!jobs->journal_path)
        return WC_OK;
    wc_text header = {0};
    bool has_header = false;
    wc_text_printf(&header, JOURNAL_MARK "%016" PRIx64, jobs->fingerprint);
    wc_status status = read_journal(ledger, &header, &has_header, err);
    if (!status && !has_header)
        status = wc_file_replace(jobs->journal_path, &header, err);
    if (!status && (ledger->journal = open(jobs->journal_path, O_WRONLY | O_APPEND | O_CLOEXEC)) < 0)
        status = wc_fail(err, WC_ERR_SYSTEM, "%s: cannot write: %s", jobs->journal_path, strerror(errno));
    if (!status && ledger->done)
        wc_report(jobs->reporter, WC_NOTE, "resuming: %s holds %zu of the %zu points", jobs->journal_path,
                  ledger->done, jobs->count);
    wc_text_free(&header);
    return status;
}

void wc_ledger_close(wc_ledger *ledger)
{
    if (ledger->journal >= 0)
        close(ledger->journal);
    pthread_mutex_destroy(&ledger->lock);
}

size_t wc_ledger_take(wc_ledger *ledger, uint64_t *indices, size_t most)
{
    size_t count = 0;
    pthread_mutex_lock(&ledger->lock);
    for (; count < most && ledger->next < ledger->jobs->count; ledger->next++)
        if (!ledger->lines[ledger->next])
            indices[count++] = ledger->next;
    pthread_mutex_unlock(&ledger->lock);
    return count;
}

void wc_ledger_drain(wc_ledger *ledger)
{
    for (uint64_t index; wc_ledger_take(ledger, &index, 1);)
        put(ledger, index, ledger->jobs->run(ledger->jobs->context, index));
}
