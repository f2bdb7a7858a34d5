#include "harness.h"

#include "base/text.h"
#include "base/unicode.h"

START_TEST(text_is_normalised_to_utf8)
{
    Text text = {0};
    text_add_bytes(&text, "\xFF\xFE\x3D\xD8\x00\xDE\xE9\x00", 8);
    assert_ok(unicode_normalise(&text, "job", &failure));
    ck_assert_str_eq(text.data, "\xF0\x9F\x98\x80\xC3\xA9");
    assert_ok(unicode_normalise(&text, "job", &failure));
    ck_assert_str_eq(text.data, "\xF0\x9F\x98\x80\xC3\xA9");
    text_add_bytes(&text, "", 1);
    assert_fails(unicode_normalise(&text, "job", &failure), STARLING_BAD_INPUT, "job: holds NUL");
    text_free(&text);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {text_is_normalised_to_utf8, NULL};
    return suite_of("unicode", tests);
}
