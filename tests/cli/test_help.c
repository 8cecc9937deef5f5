#include <string.h>

#include "tests/support/test.h"

static const char *const commands[] = {
#define COMMAND(name) #name,
#include "cli/commands.def"
#undef COMMAND
};

/* Every flag on the example's line must be among `options`. */
static void check_flags(const char *example, const char *options)
{
    const char *end = example + strcspn(example, "\n");
    for (const char *flag = strstr(example, " --"); flag && flag < end; flag = strstr(flag + 1, " --")) {
        char listed[64];
        snprintf(listed, sizeof listed, " %.*s ", (int)strcspn(flag + 1, " =\n"), flag + 1);
        CHECK_CONTAINS(options, listed);
    }
}

static void every_command_has_an_example_that_uses_its_own_flags(void)
{
    for (size_t i = 0; i < WC_COUNT(commands); i++) {
        const wc_test_run run = wc_test_wavecast("%s --help", commands[i]);
        CU_ASSERT_EQUAL(run.exit_status, 0);
        if (!CHECK_CONTAINS(run.out, "\nOptions:\n") || !CHECK_CONTAINS(run.out, "\nExamples:\n"))
            continue;
        const char *first_flag = strstr(run.out, "\nOptions:\n"),
                   *examples = strstr(run.out, "\nExamples:\n");
        char call[64], options[8192];
        snprintf(call, sizeof call, "wavecast %s", commands[i]);
        snprintf(options, sizeof options, "%.*s", (int)(examples - first_flag), first_flag);
        CHECK_CONTAINS(examples, call);
        for (const char *example = strstr(examples, call); example; example = strstr(example + 1, call))
            check_flags(example, options);
    }
}

static void the_overview_lists_every_command(void)
{
    const wc_test_run run = wc_test_wavecast("--help");
    CU_ASSERT_EQUAL(run.exit_status, 0);
    for (size_t i = 0; i < WC_COUNT(commands); i++) {
        char line_start[64];
        snprintf(line_start, sizeof line_start, "\n  %s ", commands[i]);
        CHECK_CONTAINS(run.out, line_start);
    }
}

WC_TEST_MAIN(WC_TEST(every_command_has_an_example_that_uses_its_own_flags),
             WC_TEST(the_overview_lists_every_command))
