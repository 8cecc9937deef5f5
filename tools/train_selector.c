/* train-selector DEVICE OUT.yaml: labels random batches with their fastest simulated algorithm and trains the
 * selector on them with libsvm. Its settings are chosen on a fifth of those; further batches then judge it.
 */
#include <libsvm/svm.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "io/selector_file.h"
#include "sim/manycore/samples.h"

enum { TRAINING = 4000, VALIDATION = TRAINING / 5, HELD_OUT = 2000 };

typedef struct {
    struct svm_node nodes[TRAINING + HELD_OUT][WC_SELECTOR_FEATURES + 1], *rows[TRAINING + HELD_OUT];
    double labels[TRAINING + HELD_OUT];
} examples;

static void say_nothing(const char *text)
{
    (void)text;
}

static void fill_examples(examples *data, const wc_batch_sample *samples, int feature_count)
{
    for (int i = 0; i < TRAINING + HELD_OUT; i++) {
        for (int j = 0; j < feature_count; j++)
            data->nodes[i][j] = (struct svm_node){j + 1, samples[i].features[j]};
        data->nodes[i][feature_count].index = -1;
        data->rows[i] = data->nodes[i];
        data->labels[i] = samples[i].fastest;
    }
}

static struct svm_model *train(examples *data, int count, double cost, double gamma)
{
    const struct svm_problem problem = {count, data->labels, data->rows};
    const struct svm_parameter parameter = {.svm_type = C_SVC,
                                            .kernel_type = RBF,
                                            .gamma = gamma,
                                            .C = cost,
                                            .cache_size = 200,
                                            .eps = 1e-3,
                                            .shrinking = 1};
    return svm_train(&problem, &parameter);
}

static double accuracy_pct(const struct svm_model *model, const examples *data, int first, int count)
{
    int right = 0;
    for (int i = first; i < first + count; i++)
        right += svm_predict(model, data->rows[i]) == data->labels[i];
    return 100.0 * right / count;
}

static struct svm_model *train_best(examples *data)
{
    static const double costs[] = {3, 30, 300}, gammas[] = {0.25, 1, 4};
    double best_pct = -1, best_cost = 0, best_gamma = 0;
    for (size_t c = 0; c < WC_COUNT(costs); c++)
        for (size_t g = 0; g < WC_COUNT(gammas); g++) {
            struct svm_model *model = train(data, TRAINING - VALIDATION, costs[c], gammas[g]);
            const double pct = accuracy_pct(model, data, TRAINING - VALIDATION, VALIDATION);
            svm_free_and_destroy_model(&model);
            if (pct > best_pct) {
                best_pct = pct;
                best_cost = costs[c];
                best_gamma = gammas[g];
            }
        }
    return train(data, TRAINING, best_cost, best_gamma);
}

/* libsvm numbers its classes as it meets them, and keeps a vector's weight against class `other` in row
 * `other`, less one past its own. */
static void convert(const struct svm_model *model, wc_selector *selector)
{
    selector->gamma = model->param.gamma;
    selector->count = (size_t)model->l;
    for (int own = 0, first = 0, their_pair = 0; own < model->nr_class; first += model->nSV[own++])
        for (int other = 0; other < model->nr_class; other++) {
            if (other == own)
                continue;
            const int low = (int)wc_least(model->label[own], model->label[other]);
            const int high = model->label[own] + model->label[other] - low;
            const int pair = low * (2 * WC_ARRAY_ALGORITHMS - low - 1) / 2 + high - low - 1;
            const double sign = model->label[wc_least(own, other)] == low ? 1 : -1;
            if (own < other)
                selector->offsets[pair] = sign * model->rho[their_pair++];
            for (int i = first; i < first + model->nSV[own]; i++)
                selector->vectors[i].weights[pair] = sign * model->sv_coef[other - (other > own)][i];
        }
    for (int i = 0; i < model->l; i++)
        for (int j = 0; j < WC_SELECTOR_FEATURES; j++)
            selector->vectors[i].features[j] = model->SV[i][j].value;
}

static wc_status judge(const struct svm_model *model, const wc_selector *selector, const examples *data,
                       const wc_batch_sample *samples, wc_error *err)
{
    int right = 0, model_right = 0, disagreements = 0, wins[WC_ARRAY_ALGORITHMS] = {0};
    double lost = 0, most_lost = 0;
    for (int i = TRAINING; i < TRAINING + HELD_OUT; i++) {
        const wc_batch_sample *sample = &samples[i];
        const wc_batched_algorithm picked = wc_selector_pick(selector, sample->features);
        const double loss = sample->simulated_cycles[picked] / sample->simulated_cycles[sample->fastest] - 1;
        disagreements += picked != svm_predict(model, data->rows[i]);
        right += picked == sample->fastest;
        model_right += sample->analytic_fastest == sample->fastest;
        wins[sample->fastest]++;
        lost += loss;
        most_lost = fmax(most_lost, loss);
    }
    printf("%d held-out batches; fastest:", HELD_OUT);
    for (int algorithm = 0; algorithm < WC_ARRAY_ALGORITHMS; algorithm++)
        printf(" %s %d", wc_batched_algorithm_names[algorithm], wins[algorithm]);
    printf("\nselector (%zu vectors): %.2f%% right; time lost %.3f%% on average, %.1f%% at most\n"
           "analytic model alone: %.2f%% right\n",
           selector->count, 100.0 * right / HELD_OUT, 100 * lost / HELD_OUT, 100 * most_lost,
           100.0 * model_right / HELD_OUT);
    /* The two may break a tie of votes differently, which is rare. */
    if (disagreements > HELD_OUT / 200)
        return wc_fail(err, WC_ERR_SYSTEM, "the converted selector differs from libsvm on %d batches",
                       disagreements);
    return WC_OK;
}

static wc_status train_and_write(const wc_device *device, const wc_batch_sample *samples, examples *data,
                                 const char *path, wc_error *err)
{
    for (int i = 0; i < TRAINING + HELD_OUT; i++)
        if (!samples[i].has_features)
            return wc_fail(err, WC_ERR_INPUT, "device %s cannot run all four algorithms of an array",
                           device->hardware.name);
    fill_examples(data, samples, WC_SELECTOR_FEATURES);
    struct svm_model *model = train_best(data);
    wc_selector selector = {.vectors = calloc((size_t)model->l + 1, sizeof *selector.vectors)};
    wc_status status = selector.vectors ? WC_OK : wc_fail_memory(err);
    if (!status && model->nr_class < WC_ARRAY_ALGORITHMS)
        status =
            wc_fail(err, WC_ERR_INPUT, "only %d algorithms ever win on device %s; a selector needs all four",
                    model->nr_class, device->hardware.name);
    wc_text text = {0};
    if (!status) {
        convert(model, &selector);
        wc_selector_write(&text, &selector, device);
        status = judge(model, &selector, data, samples, err);
    }
    if (!status)
        status = wc_file_replace(path, &text, err);
    wc_text_free(&text);
    wc_selector_free(&selector);
    svm_free_and_destroy_model(&model);
    if (status)
        return status;

    fill_examples(data, samples, WC_SHAPE_FEATURES);
    model = train_best(data);
    printf("SVM on the shape alone: %.2f%% right\n", accuracy_pct(model, data, TRAINING, HELD_OUT));
    svm_free_and_destroy_model(&model);
    return WC_OK;
}

int main(int argc, char **argv)
{
    wc_error err;
    wc_device *device = NULL;
    wc_batch_sample *samples = NULL;
    examples *data = malloc(sizeof *data);
    svm_set_print_string_function(say_nothing);
    wc_status status = argc == 3 ? wc_output_probe(argv[2], &err)
                                 : wc_fail(&err, WC_ERR_INPUT, "usage: train-selector DEVICE OUT.yaml");
    if (!status)
        status = data ? wc_device_open(argv[1], NULL, &device, &err) : wc_fail_memory(&err);
    if (!status)
        status = wc_sample_batches(device, 0, TRAINING + HELD_OUT, &samples, &err);
    if (!status)
        status = train_and_write(device, samples, data, argv[2], &err);
    if (status)
        fprintf(stderr, "train-selector: %s\n", err.message);
    free(samples);
    free(data);
    wc_device_free(device);
    return status == WC_OK ? 0 : status == WC_ERR_INPUT ? 2 : 1;
}
