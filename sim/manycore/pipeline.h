/* An in-order pipeline, dual issue or VLIW, that times a list of instructions from their dependences. */
#ifndef WC_SIM_MANYCORE_PIPELINE_H
#define WC_SIM_MANYCORE_PIPELINE_H

#include "model/manycore/plan.h"

typedef enum {
    WC_OP_LOAD,    /* target = a vector of the scratchpad */
    WC_OP_SPLAT,   /* target = one element of it, in every lane */
    WC_OP_STORE,   /* a vector of it = left */
    WC_OP_MUL,     /* target = left x right */
    WC_OP_FMA,     /* target += left x right */
    WC_OP_INTEGER, /* a pointer's step or a loop's branch: it only takes a slot */
} wc_opcode;

enum { WC_MOST_REGISTERS = 256 };

typedef struct {
    uint8_t opcode, matrix;
    uint8_t target, left, right; /* registers */
    int32_t row, column;         /* what a load or store addresses, within its matrix */
} wc_instruction;

/* Zero-initialise to use. Once memory has run out, `failed` is set and adding does nothing. */
typedef struct {
    wc_instruction *items;
    size_t count, capacity;
    bool failed;
} wc_code;

void wc_code_add(wc_code *code, wc_instruction instruction);
void wc_code_free(wc_code *code);

/* From the first instruction's issue to the end of the last one's, taking them in the order given. */
double wc_pipeline_cycles(const wc_pipeline *pipeline, int element_bytes, const wc_code *code);

/* Reorders the instructions to fill the pipeline's slots. It adds, drops and renames nothing. */
void wc_pipeline_schedule(const wc_pipeline *pipeline, int element_bytes, wc_code *code);

#endif
