#include "tests/io/reading.h"

#define DAT "hpl_dat/sweep.dat"

static void hpl_dat_lists_every_run_in_hpls_order(void)
{
    read_seed(DAT, NULL, NULL);
    CHECK_ROWS("p q n bcast", "2 3 20000 1|2 3 20000 4|2 3 40000 1|2 3 40000 4|"
                              "1 6 20000 1|1 6 20000 4|1 6 40000 1|1 6 40000 4");
    CU_ASSERT_EQUAL(latest.messages.length, 0);
    CU_ASSERT_STRING_EQUAL(wc_table_get(latest.table, 0, "pmap"), "column");
}

static void hpl_dat_warns_where_hpl_would_misread(void)
{
    static const char *const cases[][3] = {
        {"20000 40000", "2e4 40000", "in:6: HPL would read Ns 20000 as 2"},
        {"20000 40000", "  20000 40000", "in:6: HPL would read Ns 40000 as 0"},
        {"2\n20000 40000", "1\n20,000", "in:6: HPL would read Ns 20000 as 20"},
        {"2\n20000", "3\n20000", "set the count to 2"},
        {"1 PMAP", "\n1 PMAP", "remove line 9"},
        {"A sweep\n", "Linpack benchmark input\nand a spare title\n", "HPL expects this on line 4"},
    };
    for (size_t i = 0; i < WC_COUNT(cases); i++) {
        read_seed(DAT, cases[i][0], cases[i][1]);
        CHECK_SAID(cases[i][2]);
        CU_ASSERT_STRING_EQUAL(wc_table_get(latest.table, 0, "n"), "20000");
    }
}

static void malformed_hpl_dat_is_refused_with_its_line(void)
{
    static const char *const cases[][3] = {
        {"192 NBs", "0 NBs", "in:8: NBs is '0', must be a whole number from 1"},
        {"192 NBs", "NBs", "in:8: NBs is 'NBs', must be a number, such as 256"},
        {"1 4 BCASTs", "1 9 BCASTs", "in:23: BCASTs is '9'"},
        {"2\n20000", "21\n20000", "in:5: the count of Ns is '21'"},
        {"3 6 Qs", "3 Qs", "in:12: 2 Ps but 1 Qs"},
        {"1 PMAP\n2\n", "1\n", "in:10: this line is labelled Ps"},
        {"0\n0\n1\n8\n", "", "in:28: the file is truncated"},
    };
    for (size_t i = 0; i < WC_COUNT(cases); i++) {
        read_seed(DAT, cases[i][0], cases[i][1]);
        CHECK_READ_REFUSED(cases[i][2]);
    }
}

static void hpl_output_gives_options_and_verdicts(void)
{
    read_seed("hpl_out/two_runs.out", NULL, NULL);
    CHECK_ROWS(
        "n nb p q gflops pmap depth bcast rfact ndiv pfact nbmin swap swap_threshold implementation residual",
        "30000 512 1 2 2000 column 1 3 2 2 1 16 2 96 rochpl passed|"
        "30000 256 2 1 1800 row 0 4 0 3 2 8 2 96 rochpl failed");
    CHECK_SAID("in:9: this run failed its residual check");
    read_seed("hpl_out/hpcc_summary.txt", "Success=1", "Success=0");
    CHECK_ROWS("n nb p q gflops residual", "30000 128 1 2 18 failed");
    read_text("WR11C2R4 30000 256 2 1 10.00 1.800e+03\n1 tests completed and failed residual checks,\n");
    CHECK_ROWS("residual", "failed");
    read_text("WR11C2R4 30000 256 2 1 10.00 1.800e+0");
    CHECK_READ_REFUSED("truncated");
}

static void message_tables_give_their_main_figure(void)
{
    read_seed("mpi/tables.txt", NULL, NULL);
    CHECK_ROWS("benchmark ranks bytes time_us mb_per_s",
               "bcast - 16 3.5 -|bibandwidth - 1024 - 2100.25|alltoall 8 256 6.25 -|barrier 8 0 1.6 -");
    CHECK_SAID("warning: in:12: skipped");
    CHECK_SAID("skipped 2 lines");
    read_text("# OSU MPI Latency Test v7.3\n# Size Latency (us)\n8 1.25\n4194304 35");
    CHECK_READ_REFUSED("in:4: time_us is '35'");
}

WC_TEST_MAIN(WC_TEST(hpl_dat_lists_every_run_in_hpls_order), WC_TEST(hpl_dat_warns_where_hpl_would_misread),
             WC_TEST(malformed_hpl_dat_is_refused_with_its_line),
             WC_TEST(hpl_output_gives_options_and_verdicts), WC_TEST(message_tables_give_their_main_figure))
