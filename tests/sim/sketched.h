/* Sketches written inside a test, and run on tests/sim/toy.yaml. */
#ifndef WC_TESTS_SIM_SKETCHED_H
#define WC_TESTS_SIM_SKETCHED_H

#include "tests/support/test.h"

#define TOY "--device tests/sim/toy.yaml "
#define ONE_WAVE "workgroups: 1\nthreads: 64\n"

static inline const char *sketch_file(const char *text)
{
    char content[4096];
    snprintf(content, sizeof content, "format: 1\n%s\n", text);
    return wc_test_file("sketch.yaml", content);
}

static inline double simulated(const char *column, const char *text, const char *arguments)
{
    return wc_table_get_number(wc_test_rows("simulate %s " TOY "%s", sketch_file(text), arguments), 0,
                               column);
}

#endif
