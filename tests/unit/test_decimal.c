#include "harness.h"

#include "base/number.h"
#include "data/text/decimal.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void assert_as_strtod(const char *text)
{
    double value = NAN, expected = number_parse(text, NULL);
    decimal_parse(text, text + strlen(text), '.', &value);
    if (value != expected || signbit(value) != signbit(expected))
        ck_abort_msg("%s gave %a, not %a", text, value, expected);
}

START_TEST(numbers_round_exactly_as_strtod_does)
{
    static const char *const edges[] = {"-0",
                                        "9007199254740993",
                                        "9007199254740992.5",
                                        "1e23",
                                        "4503599627370496.5",
                                        "4503599627370497.5",
                                        "18446744073709551616",
                                        "9999999999999999999e27",
                                        "1e-27",
                                        "4.9e-324",
                                        "1.7976931348623157e308",
                                        "0.000000000000000000000123",
                                        "0e999999999999",
                                        "1e-999999999999",
                                        ".5",
                                        "5.",
                                        "+1E+2",
                                        "9007199254740993.0000000000000000001"};
    for (int i = 0; i < COUNT_OF(edges); i++)
        assert_as_strtod(edges[i]);
    uint64_t state = 1;
    for (int i = 0; i < 500000; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        char text[64];
        snprintf(text, sizeof text, "%llue%d", (unsigned long long)(state >> i % 61), i % 67 - 33);
        assert_as_strtod(text);
        snprintf(text, sizeof text, "%.*g", 1 + i % 21, -ldexp((double)state, i % 101 - 110));
        assert_as_strtod(text);
    }
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {numbers_round_exactly_as_strtod_does, NULL};
    return suite_of("decimal", tests);
}
