#include "sim/manycore/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { ISSUE, FMA, OTHER, MEMORY, LOAD, STORE, SPLAT, SLOT_SORTS };
enum { WINDOW = 160 }; /* how far the scheduler looks ahead: a few steps of the largest tile */
enum { NOBODY = -1 };

typedef struct {
    int free[SLOT_SORTS];
} slots;

void wc_code_add(wc_code *code, wc_instruction instruction)
{
    code->failed |= !wc_reserve(&code->items, &code->capacity, code->count + 1, sizeof *code->items);
    if (!code->failed)
        code->items[code->count++] = instruction;
}

void wc_code_free(wc_code *code)
{
    free(code->items);
    *code = (wc_code){0};
}

static slots slots_of(const wc_pipeline *pipeline, int element_bytes)
{
    return (slots){{(int)pipeline->issue_slots, (int)pipeline->fma_slots, (int)pipeline->other_slots,
                    (int)pipeline->memory_slots, (int)pipeline->load_slots, (int)pipeline->store_slots,
                    wc_splat_slots(pipeline, element_bytes)}};
}

static bool take_slots(slots *cycle, uint8_t opcode)
{
    static const unsigned needs[] = {[WC_OP_LOAD] = 1 << ISSUE | 1 << OTHER | 1 << MEMORY | 1 << LOAD,
                                     [WC_OP_SPLAT] = 1 << ISSUE | 1 << OTHER | 1 << SPLAT,
                                     [WC_OP_STORE] = 1 << ISSUE | 1 << OTHER | 1 << MEMORY | 1 << STORE,
                                     [WC_OP_MUL] = 1 << ISSUE | 1 << FMA,
                                     [WC_OP_FMA] = 1 << ISSUE | 1 << FMA,
                                     [WC_OP_INTEGER] = 1 << ISSUE | 1 << OTHER};
    for (int sort = 0; sort < SLOT_SORTS; sort++)
        if (needs[opcode] >> sort & 1 && !cycle->free[sort])
            return false;
    for (int sort = 0; sort < SLOT_SORTS; sort++)
        cycle->free[sort] -= (int)(needs[opcode] >> sort & 1);
    return true;
}

static bool is_load(const wc_instruction *instruction)
{
    return instruction->opcode == WC_OP_LOAD || instruction->opcode == WC_OP_SPLAT;
}

static bool writes_register(const wc_instruction *instruction)
{
    return instruction->opcode != WC_OP_STORE && instruction->opcode != WC_OP_INTEGER;
}

static int latency_of(const wc_pipeline *pipeline, const wc_instruction *instruction)
{
    return (int)(is_load(instruction) ? pipeline->load_cycles : pipeline->fma_cycles);
}

static int registers_read(const wc_instruction *instruction, int registers[3])
{
    registers[0] = instruction->left;
    registers[1] = instruction->right;
    registers[2] = instruction->target;
    return instruction->opcode == WC_OP_FMA   ? 3
           : instruction->opcode == WC_OP_MUL ? 2
                                              : instruction->opcode == WC_OP_STORE;
}

double wc_pipeline_cycles(const wc_pipeline *pipeline, int element_bytes, const wc_code *code)
{
    const slots all = slots_of(pipeline, element_bytes);
    int64_t ready[WC_MOST_REGISTERS] = {0}, now = 0;
    slots cycle = all;
    for (size_t i = 0; i < code->count; i++) {
        const wc_instruction *instruction = &code->items[i];
        int sources[3];
        for (int s = registers_read(instruction, sources) - 1; s >= 0; s--)
            if (ready[sources[s]] > now) {
                now = ready[sources[s]];
                cycle = all;
            }
        while (!take_slots(&cycle, instruction->opcode)) {
            now++;
            cycle = all;
        }
        if (writes_register(instruction))
            ready[instruction->target] = now + latency_of(pipeline, instruction);
    }
    return (double)(now + (code->count > 0));
}

typedef struct {
    wc_instruction instruction;
    int producers[3], producer_count;
    int overwritten; /* the instruction whose result this one replaces */
    int unread;      /* reads of its result that have not issued */
    int64_t urgency; /* the lower, the sooner it is wanted */
    int64_t ready;   /* the cycle of its result; INT64_MAX until it issues */
} node;

/* A load is wanted just before its first use, and a store just after its value is made. */
static void link_nodes(const wc_code *code, node *nodes)
{
    int writer[WC_MOST_REGISTERS];
    for (int i = 0; i < WC_MOST_REGISTERS; i++)
        writer[i] = NOBODY;
    for (int i = 0; i < (int)code->count; i++) {
        node *current = &nodes[i];
        *current = (node){.instruction = code->items[i],
                          .overwritten = NOBODY,
                          .urgency = 2 * (int64_t)i,
                          .ready = INT64_MAX};
        int sources[3];
        for (int s = registers_read(&current->instruction, sources) - 1; s >= 0; s--) {
            const int producer = writer[sources[s]];
            if (producer == NOBODY)
                continue;
            current->producers[current->producer_count++] = producer;
            if (nodes[producer].unread++ == 0 && is_load(&nodes[producer].instruction))
                nodes[producer].urgency = current->urgency - 1;
            if (current->instruction.opcode == WC_OP_STORE)
                current->urgency = nodes[producer].urgency + 1;
        }
        if (writes_register(&current->instruction)) {
            current->overwritten = writer[current->instruction.target];
            writer[current->instruction.target] = i;
        }
    }
}

static bool can_issue(const node *nodes, const node *candidate, int64_t now)
{
    for (int p = 0; p < candidate->producer_count; p++)
        if (nodes[candidate->producers[p]].ready > now)
            return false;
    if (candidate->overwritten == NOBODY)
        return true;
    const node *old = &nodes[candidate->overwritten];
    return old->ready != INT64_MAX && old->unread == (candidate->instruction.opcode == WC_OP_FMA);
}

/* An insertion sort, since only a few instructions are out of place, and none by far. */
static void sort_by_urgency(const node *nodes, int *waiting, int count)
{
    for (int i = 0; i < count; i++) {
        int place = i;
        for (; place > 0 && nodes[waiting[place - 1]].urgency > nodes[i].urgency; place--)
            waiting[place] = waiting[place - 1];
        waiting[place] = i;
    }
}

void wc_pipeline_schedule(const wc_pipeline *pipeline, int element_bytes, wc_code *code)
{
    const int count = (int)code->count;
    node *nodes = calloc(code->count + 1, sizeof *nodes);
    int *waiting = calloc(code->count + 1, sizeof *waiting);
    code->failed |= !nodes || !waiting;
    if (nodes && waiting) {
        link_nodes(code, nodes);
        sort_by_urgency(nodes, waiting, count);
        /* List scheduling: each cycle takes the most urgent instructions that are ready and find a slot. */
        const slots all = slots_of(pipeline, element_bytes);
        for (int64_t now = 0, issued = 0; issued < count; now++) {
            slots cycle = all;
            for (int64_t i = issued, end = wc_least(count, issued + WINDOW); i < end && cycle.free[ISSUE];
                 i++) {
                node *candidate = &nodes[waiting[i]];
                if (!can_issue(nodes, candidate, now) || !take_slots(&cycle, candidate->instruction.opcode))
                    continue;
                candidate->ready = now + latency_of(pipeline, &candidate->instruction);
                for (int p = 0; p < candidate->producer_count; p++)
                    nodes[candidate->producers[p]].unread--;
                memmove(&waiting[issued + 1], &waiting[issued], (size_t)(i - issued) * sizeof *waiting);
                code->items[issued++] = candidate->instruction;
            }
        }
    }
    free(nodes);
    free(waiting);
}
