/* The program that all cores of a team run in step: the algorithms, written as asynchronous transfers, waits
 * and products. It is generated one step at a time and knows nothing of time. */
#ifndef WC_SIM_MANYCORE_PROGRAM_H
#define WC_SIM_MANYCORE_PROGRAM_H

#include "sim/manycore/steps.h"

typedef enum {
    WC_DO_CLAIM,    /* wait for the shared counter's answer */
    WC_DO_GET,      /* start a DMA from memory; a core's DMAs run in the order started */
    WC_DO_PUT,      /* start a DMA to memory */
    WC_DO_WAIT_DMA, /* until `ticket` DMAs have ended */
    WC_DO_PACK,
    WC_DO_UNPACK,
    WC_DO_SEND, /* start the RMA that brings a round's A and B */
    WC_DO_WAIT_RMA,
    WC_DO_BARRIER,
    WC_DO_MULTIPLY,
} wc_action_kind;

/* In place of a receive buffer's index: the buffer that the core's own DMA filled. */
enum { WC_OWN_BUFFER = -1 };

typedef struct {
    wc_action_kind kind;
    const wc_step *step;
    wc_matrix matrix;
    int round, from, to; /* from and to: receive buffers */
    int64_t ticket;
} wc_action;

/* A step is kept while a transfer may still refer to it: two steps ahead of the product, and two behind. */
enum { WC_KEPT_STEPS = 8 };

typedef struct {
    wc_task_queue *queue;
    int team;
    /* Gives a task the numbers to work on, or NULL. */
    struct wc_task_numbers *(*numbers_for)(void *context, int team, const wc_task *task);
    void *context;

    wc_action *actions; /* of the present step */
    size_t action_count, action_capacity;
    bool failed;

    wc_task task;
    struct wc_task_numbers *numbers;
    int64_t taken_tasks, next_in_task;
    wc_step steps[WC_KEPT_STEPS];
    int64_t operand_tickets[WC_KEPT_STEPS], c_tickets[2];
    int64_t made, fetched, prepared, done; /* counts of steps */
    int64_t started_dmas;
    int last_received;
    bool is_drained;
} wc_team_program;

/* Replaces the actions by those of the next step. False when the team has no more. */
bool wc_team_program_advance(wc_team_program *program);
void wc_team_program_free(wc_team_program *program);

#endif
