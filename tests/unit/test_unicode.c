#include "harness.h"

#include "base/text.h"
#include "base/unicode.h"

#include <string.h>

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

static void assert_normalised(const char *bytes, size_t length, const char *expected)
{
    Text text = {0};
    text_add_bytes(&text, bytes, length);
    assert_ok(unicode_normalise(&text, "job", &failure));
    ck_assert_str_eq(text.data, expected);
    text_free(&text);
}

#define ASSERT_NORMALISED(bytes, expected) assert_normalised(bytes, sizeof(bytes) - 1, expected)

START_TEST(each_encoding_is_read_with_or_without_its_mark)
{
    ASSERT_NORMALISED("", "");
    ASSERT_NORMALISED("\xEF\xBB\xBFx\xE2\x82\xAC", "x\u20AC");
    ASSERT_NORMALISED("x\x80\xE9", "x\u20AC\u00E9");
    ASSERT_NORMALISED("x\0\xAC\x20", "x\u20AC");
    ASSERT_NORMALISED("\0x\x20\xAC", "x\u20AC");
    ASSERT_NORMALISED("\xFE\xFF\0x\x20\xAC", "x\u20AC");
}
END_TEST

START_TEST(undefined_bytes_and_lone_surrogates_become_replacement_characters)
{
    ASSERT_NORMALISED("\x81\x8D\x8F\x90\x9Dx", "\uFFFD\uFFFD\uFFFD\uFFFD\uFFFDx");
    ASSERT_NORMALISED("x\0\x3D\xD8y\0\0\xDEz\0\x3D\xD8", "x\uFFFDy\uFFFDz\uFFFD");
    ASSERT_NORMALISED("\0x\xD8\x3D\xD8\x3D\xDE\0", "x\uFFFD\U0001F600");
}
END_TEST

START_TEST(half_a_utf16_unit_is_refused)
{
    Text text = {0};
    text_add_bytes(&text, "x\0\x3D\xD8y", 5);
    assert_fails(unicode_normalise(&text, "job", &failure), STARLING_BAD_INPUT,
                 "job: ends in the middle of a UTF-16 character");
    text_free(&text);
}
END_TEST

START_TEST(text_longer_than_one_block_loses_nothing)
{
    Text text = {0}, expected = {0};
    for (int i = 0; i < 30000; i++) {
        text_add_bytes(&text, "x\0\x3D\xD8\0\xDE", 6);
        text_add(&expected, "x\U0001F600");
    }
    assert_ok(unicode_normalise(&text, "job", &failure));
    ck_assert_uint_eq(text.length, expected.length);
    ck_assert(strcmp(text.data, expected.data) == 0);
    text_free(&text);
    text_free(&expected);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {text_is_normalised_to_utf8,
                                  each_encoding_is_read_with_or_without_its_mark,
                                  undefined_bytes_and_lone_surrogates_become_replacement_characters,
                                  half_a_utf16_unit_is_refused,
                                  text_longer_than_one_block_loses_nothing,
                                  NULL};
    return suite_of("unicode", tests);
}
