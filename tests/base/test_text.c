#include <math.h>
#include <string.h>

#include "base/random.h"
#include "tests/support/test.h"

static void numbers_are_whole_finite_and_decimal(void)
{
    double number = 0;
    CU_ASSERT(wc_parse_number(" 1.5e3 ", &number) && number == 1500);
    const char *const refused[] = {"", " ", "nan", "inf", "0x10", "1e999", "1,5", "12abc", "1 2", "-"};
    for (size_t i = 0; i < WC_COUNT(refused); i++)
        CU_ASSERT_FALSE(wc_parse_number(refused[i], &number));
}

static void integers_do_not_wrap_or_round(void)
{
    int64_t value = 0;
    CU_ASSERT(wc_parse_integer("64.0", &value) && value == 64);
    CU_ASSERT(wc_parse_integer("-3", &value) && value == -3);
    CU_ASSERT_FALSE(wc_parse_integer("64.5", &value));
    CU_ASSERT_FALSE(wc_parse_integer("18446744073709551617", &value));
}

static void numbers_print_without_needless_exponents(void)
{
    char text[WC_NUMBER_BYTES];
    CU_ASSERT_STRING_EQUAL(wc_format_number(123456789.4, text), "123456789");
    CU_ASSERT_STRING_EQUAL(wc_format_number(1.0 / 3, text), "0.3333333");
    CU_ASSERT_STRING_EQUAL(wc_format_number(NAN, text), "");
    CU_ASSERT_STRING_EQUAL(wc_format_number(9.99999999, text), "10");
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        const double value = pow(10, 10 * wc_random_unit(&seed) - 4);
        char expected[WC_NUMBER_BYTES];
        snprintf(expected, sizeof expected, "%.7g", value);
        CU_ASSERT_STRING_EQUAL(wc_format_number(value, text), expected);
    }
}

static void hints_name_the_nearest_or_list_all(void)
{
    wc_hint near = {.wrong = "mi201"}, far = {.wrong = "toaster"};
    const char *const names[] = {"h100", "mi210", "mi300x"};
    for (size_t i = 0; i < WC_COUNT(names); i++) {
        wc_hint_offer(&near, names[i]);
        wc_hint_offer(&far, names[i]);
    }
    CU_ASSERT_STRING_EQUAL(wc_hint_text(&near), "did you mean 'mi210'?");
    CU_ASSERT_STRING_EQUAL(wc_hint_text(&far), "one of: h100 mi210 mi300x");
}

WC_TEST_MAIN(WC_TEST(numbers_are_whole_finite_and_decimal), WC_TEST(integers_do_not_wrap_or_round),
             WC_TEST(numbers_print_without_needless_exponents), WC_TEST(hints_name_the_nearest_or_list_all))
