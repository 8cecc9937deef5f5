/* Delivered results against a contract's thresholds. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/hpl_rows.h"
#include "base/options.h"
#include "base/table.h"
#include "wavecast/study.h"
#include "wavecast/wavecast.h"

/* The best run of one node, or of the system. */
typedef struct {
    size_t rule;
    const char *node;
    double rate;
    bool is_wrong; /* a run failed its residual check */
} delivery;

typedef struct {
    const wc_options *options;
    const wc_table *rules;
    const char *offer;
    delivery *items;
    size_t count, capacity, failed, missing;
    wc_pool pool;
} acceptance;

/* CSV keeps a name such as =x behind an apostrophe. */
static bool is_named(const char *left, const char *right)
{
    return strcasecmp(left + (*left == '\''), right + (*right == '\'')) == 0;
}

static bool is_rule(const acceptance *check, size_t rule, const char *column, const char *text)
{
    return is_named(wc_table_get(check->rules, rule, "offer"), check->offer) &&
           is_named(wc_table_get(check->rules, rule, column), text);
}

static wc_status check_rules(acceptance *check, const char *path, wc_error *err)
{
    const wc_table *rules = check->rules;
    if (!rules || !rules->row_count)
        return wc_fail(err, WC_ERR_INPUT, "%s has no thresholds; 'wavecast study --thresholds' writes them",
                       path);
    const char *chosen = wc_options_get(check->options, "offer");
    wc_hint hint = {.wrong = chosen ? chosen : ""};
    bool is_found = false, has_others = false;
    check->offer = chosen ? chosen : wc_table_get(rules, 0, "offer");
    for (size_t rule = 0; rule < rules->row_count; rule++) {
        const char *offer = wc_table_get(rules, rule, "offer"), *scope = wc_table_get(rules, rule, "scope");
        if (!(wc_table_get_number(rules, rule, "threshold") > 0) ||
            !(is_named(scope, "system") || is_named(scope, "node") || is_named(scope, "node_vs_median"))) {
            wc_error_set(err, WC_ERR_INPUT,
                         "threshold is '%.40s' and scope '%.40s', must be a number above 0 and "
                         "system, node or node_vs_median",
                         wc_table_get(rules, rule, "threshold"), scope);
            wc_table_locate(rules, rule, err);
            return WC_ERR_INPUT;
        }
        *(is_named(offer, check->offer) ? &is_found : &has_others) = true;
        if (!rule || strcmp(offer, wc_table_get(rules, rule - 1, "offer")) != 0)
            wc_hint_offer(&hint, offer);
    }
    if (!is_found || (has_others && !chosen))
        return wc_fail(err, WC_ERR_INPUT, "%s: --offer must name the delivered offer; %s", path,
                       wc_hint_text(&hint));
    return WC_OK;
}

static const char *text_of(const acceptance *check, const wc_table *file, size_t row, const char *column)
{
    const char *cell = wc_table_get(file, row, column), *given = wc_options_field(check->options, column);
    return *cell || !given ? cell : given;
}

static bool fits(const acceptance *check, size_t rule, const wc_table *file, size_t row)
{
    const char *workload = text_of(check, file, row, "workload"), *scope = text_of(check, file, row, "scope");
    const double ranks = wc_table_get_number(file, row, "p") * wc_table_get_number(file, row, "q");
    const bool is_hpl = is_rule(check, rule, "unit", "GFLOP/s");
    if (*workload ? !is_rule(check, rule, "workload", workload)
                  : *wc_table_get(file, row, "gflops") && !is_hpl)
        return false;
    if (is_rule(check, rule, "scope", "node_vs_median"))
        return false;
    if (*scope)
        return is_rule(check, rule, "scope", scope);
    if (is_hpl && ranks > 0 && !*text_of(check, file, row, "node"))
        return wc_table_get_number(check->rules, rule, "ranks") == ranks;
    return is_rule(check, rule, "scope", *text_of(check, file, row, "node") ? "node" : "system");
}

static wc_status add_row(acceptance *check, const wc_table *file, size_t row, wc_error *err)
{
    delivery found = {0};
    if (wc_hpl_run_failed(file, row, &found.is_wrong, err))
        return WC_ERR_INPUT;
    size_t matches = 0;
    for (size_t rule = 0; rule < check->rules->row_count; rule++)
        if (fits(check, rule, file, row) && !matches++)
            found.rule = rule;
    if (matches != 1)
        return wc_fail(err, WC_ERR_INPUT,
                       "this result fits %s threshold of %s; give its workload and its scope "
                       "(node or system), as columns or as workload= and scope=",
                       matches ? "more than one" : "no", check->offer);
    const char *column = *wc_table_get(file, row, "rate")                ? "rate"
                         : is_rule(check, found.rule, "unit", "GFLOP/s") ? "gflops"
                                                                         : "time_us";
    found.rate = wc_table_get_number(file, row, column);
    if (!(found.rate > 0))
        return wc_fail(err, WC_ERR_INPUT, "%s is '%.40s', must be a number above 0", column,
                       wc_table_get(file, row, column));
    if (strcmp(column, "time_us") == 0)
        found.rate = wc_table_get_number(check->rules, found.rule, "threshold") *
                     wc_table_get_number(check->rules, found.rule, "longest_us") / found.rate;
    /* A log is one node's; in a table each row without a name is a node. */
    char place[512];
    snprintf(place, sizeof place, file->kind ? "%s" : "%s:%zu", file->source, wc_table_line(file, row));
    const char *node = text_of(check, file, row, "node");
    found.node = wc_pool_string(&check->pool, is_rule(check, found.rule, "scope", "system") ? ""
                                              : *node                                       ? node
                                                                                            : place);
    if (!found.node || !wc_reserve(&check->items, &check->capacity, check->count + 1, sizeof found))
        return wc_fail_memory(err);
    delivery *same = check->items;
    while (same < check->items + check->count &&
           (same->rule != found.rule || strcmp(same->node, found.node) != 0))
        same++;
    if (same == check->items + check->count)
        check->items[check->count++] = found;
    same->rate = fmax(same->rate, found.rate);
    same->is_wrong |= found.is_wrong;
    return WC_OK;
}

static int by_rate(const void *left, const void *right)
{
    const delivery *one = left, *other = right;
    return one->rate != other->rate ? (one->rate > other->rate ? 1 : -1) : strcmp(one->node, other->node);
}

/* The deliveries are sorted by rate. */
static double median_of(const acceptance *check, size_t rule, size_t count)
{
    double sum = 0;
    for (size_t i = 0, place = 0; i < check->count; i++)
        if (check->items[i].rule == rule) {
            sum += check->items[i].rate * ((place == (count - 1) / 2) + (place == count / 2));
            place++;
        }
    return sum / 2;
}

static void put_verdict(const acceptance *check, size_t rule, const char *node, double rate,
                        const char *verdict, wc_table *table)
{
    const size_t row = wc_table_add_row(table);
    wc_table_put(table, row, "workload", wc_table_get(check->rules, rule, "workload"));
    wc_table_put(table, row, "scope", wc_table_get(check->rules, rule, "scope"));
    wc_table_put(table, row, "node", node);
    wc_table_put_number(table, row, "delivered", rate);
    wc_table_put(table, row, "threshold", wc_table_get(check->rules, rule, "threshold"));
    wc_table_put(table, row, "unit", wc_table_get(check->rules, rule, "unit"));
    wc_table_put(table, row, "verdict", verdict);
}

static void judge(acceptance *check, size_t rule, wc_table *table)
{
    const bool is_relative = is_rule(check, rule, "scope", "node_vs_median");
    size_t source = is_relative ? 0 : rule, count = 0;
    while (is_relative && source < check->rules->row_count &&
           !(is_rule(check, source, "scope", "node") &&
             is_rule(check, source, "workload", wc_table_get(check->rules, rule, "workload"))))
        source++;
    for (size_t i = 0; i < check->count; i++)
        count += check->items[i].rule == source;
    const double scale = is_relative ? 100 / median_of(check, source, count) : 1;
    for (const delivery *item = check->items; item < check->items + check->count; item++) {
        if (item->rule != source)
            continue;
        const bool passes =
            !item->is_wrong && item->rate * scale >= wc_table_get_number(check->rules, rule, "threshold");
        put_verdict(check, rule, item->node, item->rate * scale,
                    passes           ? "pass"
                    : item->is_wrong ? "fail: residual"
                                     : "fail",
                    table);
        check->failed += !passes;
    }
    const double absent = fmax(wc_table_get_number(check->rules, rule, "count"), 1) - (double)count;
    if (absent > 0) {
        char nodes[64];
        snprintf(nodes, sizeof nodes, "%.0f more", absent);
        put_verdict(check, rule, is_rule(check, rule, "scope", "system") ? "" : nodes, NAN, "missing", table);
        check->missing++;
    }
}

static wc_status read_rules(const char *path, wc_table **read, const wc_table **rules, wc_error *err)
{
    const char *ending = strrchr(path, '.');
    const bool is_study = ending && (strcasecmp(ending, ".yaml") == 0 || strcasecmp(ending, ".yml") == 0);
    const wc_status status = is_study ? wc_study(path, NULL, read, err) : wc_read(path, NULL, read, err);
    if (!status)
        *rules = is_study ? wc_table_section(*read, "acceptance") : *read;
    return status;
}

wc_status wc_accept(const wc_table *const *files, size_t file_count, const wc_options *options,
                    wc_table **result, wc_error *err)
{
    static const char *const known[] = {"accept", "offer", "partial", NULL};
    const char *path = wc_options_get(options, "accept");
    acceptance check = {.options = options};
    wc_table *read = NULL, *table = wc_table_new("");
    wc_status status =
        path ? wc_table_check(table, err) : wc_fail(err, WC_ERR_INPUT, "--accept must name the thresholds");
    status = status ? status : wc_options_check(options, known, err);
    status = status ? status : read_rules(path, &read, &check.rules, err);
    status = status ? status : check_rules(&check, path, err);
    for (size_t i = 0; i < file_count; i++)
        for (size_t row = 0; !status && row < files[i]->row_count; row++)
            if ((status = add_row(&check, files[i], row, err)))
                wc_table_locate(files[i], row, err);
    if (!status && !check.count)
        status = wc_fail(err, WC_ERR_INPUT, "there are no results to check");
    if (!status)
        qsort(check.items, check.count, sizeof *check.items, by_rate);
    for (size_t rule = 0; !status && rule < check.rules->row_count; rule++)
        if (is_rule(&check, rule, "offer", check.offer))
            judge(&check, rule, table);
    const bool is_accepted = !check.failed && (!check.missing || wc_options_get(options, "partial"));
    if (!status)
        wc_table_put(wc_table_edit_summary(table), 0, "accepted",
                     !is_accepted    ? "no"
                     : check.missing ? "so far"
                                     : "yes");
    free(check.items);
    wc_pool_free(&check.pool);
    wc_table_free(read);
    if ((status = wc_table_finish(table, status, result, err)) || is_accepted)
        return status;
    return wc_fail(err, WC_ERR_SYSTEM, "not accepted: %zu checks fail, and %zu thresholds lack results%s",
                   check.failed, check.missing, check.failed ? "" : "; --partial judges only what is there");
}
