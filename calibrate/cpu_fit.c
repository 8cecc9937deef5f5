#include "calibrate/cpu_fit.h"

#include <gsl/gsl_multifit.h>

#include "base/numeric.h"

enum { TERMS = 4, REWEIGHTINGS = 8 };
#define NOISE 0.03
#define LEAST_FACTOR 0.01

wc_status wc_cpu_fit(const wc_dgemm_timing *timings, size_t count, const wc_hardware *hardware, double cores,
                     wc_cpu_facts *facts, wc_error *err)
{
    /* Time is linear in a factor on each of the four terms; further rows draw each factor to 1. */
    const size_t rows = count + TERMS;
    gsl_multifit_linear_workspace *work = gsl_multifit_linear_alloc(rows, TERMS);
    gsl_matrix *terms = gsl_matrix_calloc(rows, TERMS), *covariance = gsl_matrix_alloc(TERMS, TERMS);
    gsl_vector *ones = gsl_vector_alloc(rows), *weights = gsl_vector_alloc(rows),
               *factors = gsl_vector_alloc(TERMS);
    const bool has_memory = work && terms && covariance && ones && weights && factors;
    if (has_memory) {
        const double flops_per_us =
            facts->efficiency * wc_peak_flops_per_us(hardware, WC_F64) / hardware->compute_units;
        gsl_vector_set_all(ones, 1);
        gsl_vector_set_all(weights, 1 / (NOISE * NOISE));
        for (size_t i = 0; i < count; i++) {
            const wc_dgemm_timing *call = &timings[i];
            const double times_us[TERMS] = {
                2 * call->m * call->n * call->k / flops_per_us, 1e-3 * facts->store_ns * call->m * call->n,
                1e-3 * facts->pack_a_ns * call->m * call->k, 1e-3 * facts->pack_b_ns * call->n * call->k};
            for (size_t term = 0; term < TERMS; term++)
                gsl_matrix_set(terms, i, term,
                               times_us[term] / cores /
                                   wc_max(call->time_us - hardware->launch_us, call->time_us / 2));
        }
        for (size_t term = 0; term < TERMS; term++) {
            gsl_matrix_set(terms, count + term, term, 1);
            gsl_vector_set(weights, count + term, term ? 1 : 0.1);
        }
        for (int round = 0; round < REWEIGHTINGS; round++) {
            double squares;
            gsl_multifit_wlinear(terms, weights, ones, factors, covariance, &squares, work);
            for (size_t i = 0; i < count; i++) {
                double residual = -1;
                for (size_t term = 0; term < TERMS; term++)
                    residual += gsl_matrix_get(terms, i, term) * gsl_vector_get(factors, term);
                gsl_vector_set(weights, i, 1 / (NOISE * hypot(NOISE, residual)));
            }
        }
        facts->efficiency /= wc_max(LEAST_FACTOR, gsl_vector_get(factors, 0));
        facts->store_ns *= wc_max(LEAST_FACTOR, gsl_vector_get(factors, 1));
        facts->pack_a_ns *= wc_max(LEAST_FACTOR, gsl_vector_get(factors, 2));
        facts->pack_b_ns *= wc_max(LEAST_FACTOR, gsl_vector_get(factors, 3));
    }
    gsl_multifit_linear_free(work);
    gsl_matrix_free(terms);
    gsl_matrix_free(covariance);
    gsl_vector_free(ones);
    gsl_vector_free(weights);
    gsl_vector_free(factors);
    return has_memory ? WC_OK : wc_fail_memory(err);
}
