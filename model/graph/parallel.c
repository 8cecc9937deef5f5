/* Gradients travel as in PyTorch's DistributedDataParallel: in buckets, each all-reduced as soon as it is
 * full, while the backward pass goes on. A shared layer's exchange blocks, except that Megatron-LM hides the
 * sum of an input's gradient behind the weights' gradient. */
#include "model/graph/parallel.h"

#include "base/numeric.h"

#define BUCKET_BYTES (25.0 * 1024 * 1024)
enum { MOST_LOOP_TURNS = 4096 };

static void send_bucket(wc_parallel_run *run)
{
    if (run->bucket_bytes > 0 && run->data_ranks > 1) {
        const double time_us =
            wc_allreduce_us(&run->fabric, (wc_group){run->data_ranks, run->tensor_ranks}, run->bucket_bytes);
        run->busy_us += time_us;
        run->links_free_us = wc_max(run->links_free_us, run->now_us) + time_us;
    }
    run->bucket_bytes = 0;
}

static void run_loop(wc_parallel_run *run)
{
    const int turns = (int)wc_min(run->loop.count, MOST_LOOP_TURNS);
    for (int turn = 0; turn < turns; turn++) {
        run->now_us += run->loop.time_us / turns;
        run->bucket_bytes += run->loop.bytes / turns;
        if (run->bucket_bytes >= BUCKET_BYTES)
            send_bucket(run);
    }
    run->loop.time_us = run->loop.bytes = run->loop.count = 0;
}

double wc_parallel_add(wc_parallel_run *run, const wc_parallel_layer *layer)
{
    const wc_group sharers = {run->tensor_ranks, 1};
    const double exchange_us =
        layer->allreduce_bytes > 0   ? wc_allreduce_us(&run->fabric, sharers, layer->allreduce_bytes)
        : layer->allgather_bytes > 0 ? wc_allgather_us(&run->fabric, sharers, layer->allgather_bytes)
                                     : 0;
    const double waiting_us =
        wc_max(run->hideable_us - layer->time_us, 0) + (layer->is_backward ? 0 : exchange_us);
    run->hideable_us = layer->is_backward ? exchange_us : 0;
    run->busy_us += exchange_us * layer->call_count;

    if (layer->call_count <= 1)
        run_loop(run);
    run->loop.time_us += (layer->time_us + waiting_us) * layer->call_count;
    run->loop.bytes += layer->gradient_bytes;
    run->loop.count = wc_max(run->loop.count, wc_max(layer->call_count, 1));
    if (layer->call_count <= 1)
        run_loop(run);
    return waiting_us;
}

double wc_parallel_finish(wc_parallel_run *run)
{
    run_loop(run);
    send_bucket(run);
    const double waiting_us = wc_max(run->links_free_us - run->now_us, 0);
    run->now_us += waiting_us;
    return waiting_us;
}
