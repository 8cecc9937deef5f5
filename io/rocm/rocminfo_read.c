/* rocminfo, from ROCm or Hygon's DTK: a row for each agent that is not a CPU. Columns are named as the keys
 * of a device file. */
#include <stdlib.h>
#include <string.h>

#include "io/rocm/arguments.h"

enum { TEXT_BYTES = 128 };

static const struct {
    const char *label, *column;
    double scale;
} figures[] = {
    {"Compute Unit", "compute_units", 1},    {"Max Clock Freq. (MHz)", "clock_mhz", 1},
    {"SIMDs per CU", "cu.simds", 1},         {"Wavefront Size", "cu.wave_size", 1},
    {"Max Waves Per CU", "waves_per_cu", 1}, {"L1", "l1.size_kb", 1},
    {"L2", "l2.size_mb", 1.0 / 1024},        {"L3", "l3.size_mb", 1.0 / 1024},
};

typedef struct {
    char arch[TEXT_BYTES], product[TEXT_BYTES];
    bool is_device, is_hygon;
    enum { NO_POOL, GLOBAL_POOL, GROUP_POOL } pool;
    size_t agent_line;
    size_t row; /* valid where is_device */
} agent_state;

static bool recognises_rocminfo(const wc_input *input)
{
    return strstr(input->data, "HSA Agents") || strstr(input->data, "HSA System Attributes") ||
           (strstr(input->data, "Compute Unit:") && strstr(input->data, "Name:"));
}

static void start_device(agent_state *agent, wc_log *log, wc_table *table)
{
    agent->is_device = true;
    agent->row = wc_log_add_row(log, table);
    wc_table_set_line(table, agent->row, agent->agent_line);
    wc_table_put(table, agent->row, "arch", agent->arch);
    wc_table_put(table, agent->row, "product", agent->product);
    wc_table_put(table, agent->row, "vendor", agent->is_hygon ? "hygon" : "amd");
}

/* "120(0x78) KB": the decimal figure counts, and the other only checks it. */
static wc_status parse_figure(const wc_log *log, const char *label, const char *text, double *figure,
                              wc_error *err)
{
    char *rest;
    *figure = (double)strtoull(text, &rest, 10);
    if (text[0] < '0' || text[0] > '9' || (*rest && *rest != '(' && *rest != ' ' && *rest != 'K'))
        return wc_log_fail(log, err, "%s is '%.40s', must be a whole number", label, text);
    if (wc_after_prefix(rest, "(0x") && (double)strtoull(rest + 1, NULL, 16) != *figure)
        wc_log_warn(log, "%s is '%.40s', two different numbers; using the first. Was the file edited?", label,
                    text);
    return WC_OK;
}

static wc_status read_figure(agent_state *agent, const char *label, const char *text, wc_log *log,
                             wc_table *table, wc_error *err)
{
    const char *column = NULL;
    double scale = 1, figure;
    for (size_t i = 0; i < WC_COUNT(figures); i++)
        if (strcmp(label, figures[i].label) == 0) {
            column = figures[i].column;
            scale = figures[i].scale;
        }
    if (strcmp(label, "Size") == 0 && agent->pool != NO_POOL) {
        column = agent->pool == GROUP_POOL ? "lds.size_kb" : "memory.capacity_gb";
        scale = agent->pool == GROUP_POOL ? 1 : 1.0 / (1 << 20);
    }
    /* The global pools are views of the same memory. */
    if (!column || wc_table_get(table, agent->row, column)[0])
        return WC_OK;
    const wc_status status = parse_figure(log, label, text, &figure, err);
    if (!status)
        wc_table_put_number(table, agent->row, column, figure * scale);
    wc_log_use(log);
    return status;
}

static wc_status read_line(void *user, wc_log *log, wc_table *table, wc_error *err)
{
    agent_state *agent = user;
    char *label = log->text, *colon = strchr(label, ':');
    if (wc_after_prefix(label, "Agent ") && !colon)
        *agent = (agent_state){0};
    if (!colon)
        return WC_OK;
    *colon = '\0';
    const char *text = wc_trim(colon + 1);
    /* An ISA has a name too. Output that went through grep has no "Agent" lines, so a name starts an agent.
     */
    if (strcmp(label, "Name") == 0 && !wc_after_prefix(text, "amdgcn") &&
        !wc_after_prefix(text, "AMD:AMDGPU")) {
        *agent = (agent_state){.agent_line = log->number};
        snprintf(agent->arch, TEXT_BYTES, "%.*s", (int)strcspn(text, ":"), text);
    } else if (strcmp(label, "Name") == 0) {
        /* Where an agent is named after its product, only its ISA gives the target. */
        const char *target = strstr(text, "gfx");
        if (agent->is_device && target && !wc_after_prefix(agent->arch, "gfx"))
            wc_table_printf(table, agent->row, "arch", "%.*s", (int)strcspn(target, ":+"), target);
    } else if (strcmp(label, "Marketing Name") == 0) {
        snprintf(agent->product, TEXT_BYTES, "%s", text);
    } else if (strcmp(label, "Vendor Name") == 0) {
        agent->is_hygon = wc_after_prefix(text, "hygon") || strstr(text, "Haiguang");
    } else if (strcmp(label, "Segment") == 0) {
        agent->pool = strstr(text, "GROUP") ? GROUP_POOL : strstr(text, "GLOBAL") ? GLOBAL_POOL : NO_POOL;
    } else if (agent->is_device) {
        return read_figure(agent, label, text, log, table, err);
    } else if (strcmp(label, "Device Type") == 0) {
        const bool is_dcu = strcmp(text, "DCU") == 0 || strcmp(text, "HCU") == 0;
        agent->is_hygon |= is_dcu;
        if (is_dcu || strcmp(text, "GPU") == 0)
            start_device(agent, log, table);
    } else if (wc_after_prefix(agent->arch, "gfx") &&
               (strcmp(label, figures[0].label) == 0 || strcmp(label, figures[1].label) == 0)) {
        start_device(agent, log, table);
        return read_figure(agent, label, text, log, table, err);
    }
    return WC_OK;
}

static wc_status read_rocminfo(const wc_input *input, wc_table *table, wc_error *err)
{
    table->kind = "device";
    agent_state agent = {0};
    const wc_status status = wc_log_read(input, "figure of a GPU or DCU", read_line, &agent, table, err);
    for (size_t row = 0; !status && row < table->row_count; row++)
        if (!wc_table_get(table, row, "compute_units")[0])
            return wc_fail(err, WC_ERR_INPUT,
                           "%s:%zu: this agent has no 'Compute Unit' line; is the file truncated?",
                           input->path, wc_table_line(table, row));
    if (!status && strstr(input->data, "HSA Agents") && !strstr(input->data, "*** Done"))
        wc_report(wc_options_reporter(input->options), WC_WARNING,
                  "%s: rocminfo's closing '*** Done ***' is missing, so figures or devices may be too",
                  input->path);
    return status;
}

const wc_reader wc_rocminfo_reader = {
    .name = "rocminfo", .recognises = recognises_rocminfo, .read = read_rocminfo};
