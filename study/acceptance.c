#include "study/acceptance.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Deviation between repeats of one run. */
#define RUN_NOISE 0.01
enum { QUANTILES = 400, BISECTIONS = 40 };

/* The deviation under which the slowest of `count` units lies with this chance. */
static double slowest_deviation(double spread, double count, double chance)
{
    return hypot(spread, RUN_NOISE) * gsl_cdf_ugaussian_Pinv(-expm1(log1p(-chance) / count));
}

double wc_acceptance_threshold(wc_interval rate, double spread, double count, double risk)
{
    double slowest[QUANTILES], low = rate.low / 100, high = rate.high;
    for (int i = 0; i < QUANTILES; i++)
        slowest[i] = exp(slowest_deviation(spread, count, (i + 0.5) / QUANTILES));
    for (int round = 0; round < BISECTIONS; round++) {
        const double level = sqrt(low * high);
        double failing = 0;
        for (int i = 0; i < QUANTILES; i++)
            failing += (1 - wc_interval_chance_above(rate, level / slowest[i])) / QUANTILES;
        *(failing > risk ? &high : &low) = level;
    }
    return low;
}

double wc_acceptance_share_of_median(double spread, double count, double risk)
{
    /* The median of few units has an error of its own. */
    return exp(slowest_deviation(spread, count, risk) * sqrt(1 + M_PI / 2 / count));
}
