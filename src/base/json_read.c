/* Parsing JSON strictly, with a hint for each common mistake, and looking values up in it. */
#include "base/json.h"

#include "base/hash.h"
#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* cJSON takes about 80 bytes for each value, and recurses. */
enum { MOST_VALUES = 5000000, DEEPEST_NESTING = 32 };

static int fail_at(const char *text, const char *at, const char *problem, starling_error *error)
{
    size_t line = 1, column = 1;
    for (const char *c = text; c < at; c++) {
        column += (*c & 0xC0) != 0x80;
        if (*c == '\n' || (*c == '\r' && c[1] != '\n'))
            line++, column = 1;
    }
    return BAD_INPUT(error, "line %zu, column %zu: %s", line, column, problem);
}

static bool is_unicode_escape(const char *digits)
{
    return strspn(digits, "0123456789abcdefABCDEF") >= 4 && strncmp(digits, "0000", 4) != 0;
}

/* No job has a use for a control character, so "data\table.csv" is a Windows path. */
static int check_string(const char *text, const char **cursor, starling_error *error)
{
    const char *c = *cursor + 1;
    for (; *c != '"'; c++) {
        if (!*c || *c == '\n' || *c == '\r')
            return fail_at(text, *cursor, "this string is not closed on its line", error);
        if (*c != '\\')
            continue;
        c++;
        if (*c == 'u' ? !is_unicode_escape(c + 1) : !*c || !strchr("\"\\/ntr", *c))
            return fail_at(text, c - 1, "a backslash starts an escape. In a path, write /", error);
    }
    *cursor = c;
    return 0;
}

/* What a common mistake outside strings starts with, and its hint. */
static const struct {
    const char *starts[6], *hint;
} MISTAKES[] = {
    {{"NaN", "Inf"}, "JSON has no NaN or Infinity; write a finite number"},
    {{"#", "%", "//", "/*"}, "JSON has no comments; remove this one"},
    {{"/", "*", "^"}, "JSON has no arithmetic; write the number itself"},
    {{"'", "\u201c", "\u201d", "\u201e", "\u2018"}, "JSON strings are in plain double quotes"},
    {{"```"}, "this is a Markdown fence; remove the lines that start with ```"},
    {{"\u00a0", "\u202f", "\u3000", "\u200b"},
     "this is a special space, as copying from a page leaves; type a plain one"},
    {{"\u2212", "\u2013"}, "this is not a plain minus; type -"},
    {{";"}, "JSON has commas between items, and no semicolons"}};

static const char *hint_at(const char *c)
{
    for (int i = 0; i < COUNT_OF(MISTAKES); i++)
        for (const char *const *start = MISTAKES[i].starts; *start; start++)
            if (**start == *c && strncmp(c, *start, strlen(*start)) == 0)
                return MISTAKES[i].hint;
    return NULL;
}

static int check_text(const char *text, starling_error *error)
{
    int values = 1, depth = 0;
    for (const char *c = text; *(c += strspn(c, " \t\r\n0123456789.-:")); c++) {
        const bool opens = *c == '[' || *c == '{';
        depth = (int)larger(depth + opens - (*c == ']' || *c == '}'), 0);
        values += opens || *c == ',';
        if (depth > DEEPEST_NESTING)
            return fail_at(text, c, "lists and objects are nested more than 32 deep", error);
        if (values > MOST_VALUES)
            return fail_at(text, c,
                           "the JSON has more than 5000000 values. Give data as \"rows\" or "
                           "\"tables\", and equal bounds as one number",
                           error);
        if (*c == '"')
            TRY(check_string(text, &c, error));
        else if (*c != ',' && hint_at(c))
            return fail_at(text, c, hint_at(c), error);
        const char *next = *c == ',' ? c + 1 + strspn(c + 1, " \t\r\n") : "";
        if (*next == '}' || *next == ']')
            return fail_at(text, c, "JSON allows no comma after the last item", error);
    }
    return 0;
}

/* Nothing here uses a number's `valueint`, so it records the spelling in its lowest bit, and
 * in the others what a double lacks of a 64-bit integer. The tree has its numbers in
 * the order of `text`, which is valid JSON. Returns the text after the last of those in `node`. */
static const char *note_spellings(cJSON *node, const char *text)
{
    for (cJSON *child = node->child; child; child = child->next)
        text = note_spellings(child, text);
    if (!cJSON_IsNumber(node))
        return text;
    for (; *(text += strcspn(text, "\"-0123456789")) == '"'; text++)
        for (text++; *text != '"'; text++)
            text += *text == '\\';
    const size_t length = strspn(text, "+-.eE0123456789");
    const double size = fabs(node->valuedouble);
    const long double excess = size >= 0x1p53 && size <= 0x1p64
                                   ? strtold_l(text, NULL, number_locale()) - node->valuedouble
                                   : 0;
    node->valueint = 2 * (int)excess + (strspn(text, "-0123456789") < length);
    return text + length;
}

bool json_is_written_as_real(const cJSON *number)
{
    return number->valueint % 2;
}

int json_excess(const cJSON *number)
{
    return (number->valueint - json_is_written_as_real(number)) / 2;
}

int json_parse(const char *text, cJSON **root, starling_error *error)
{
    /* cJSON writes its error position to a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    TRY(check_text(text, error));
    const char *end = text;
    locale_t previous = uselocale(number_locale());
    pthread_mutex_lock(&lock);
    errno = 0;
    *root = cJSON_ParseWithLengthOpts(text, strlen(text) + 1, &end, true);
    const bool lacks_memory = errno == ENOMEM;
    pthread_mutex_unlock(&lock);
    uselocale(previous);
    if (*root) {
        note_spellings(*root, text);
        return 0;
    }
    if (lacks_memory)
        return NO_MEMORY(error);
    return fail_at(text, end,
                   !*end ? "the JSON ends too soon"
                   : isalpha((unsigned char)*end) || *end == '.'
                       ? "this is not JSON. Keys and text go in double quotes; write true, false, "
                         "and numbers such as 0.5 or 1e30"
                       : "this is not JSON. Look for a missing comma or colon, or a stray bracket",
                   error);
}

const cJSON *json_at(const cJSON *node, const char *path)
{
    size_t length = strcspn(path, ".");
    const cJSON *member = node && cJSON_IsObject(node) ? node->child : NULL;
    while (member && (strncmp(member->string, path, length) != 0 || member->string[length]))
        member = member->next;
    return path[length] ? json_at(member, path + length + 1) : member;
}

double json_number(const cJSON *node, const char *path, double otherwise)
{
    node = json_at(node, path);
    return node ? node->valuedouble : otherwise;
}

bool json_flag(const cJSON *node, const char *path, bool otherwise)
{
    node = json_at(node, path);
    return node ? cJSON_IsTrue(node) : otherwise;
}

const char *json_string(const cJSON *node, const char *path)
{
    return cJSON_GetStringValue(json_at(node, path));
}

int json_choice(const cJSON *node, const char *path, const char *const *names)
{
    const char *value = json_string(node, path);
    for (int choice = 0; value && names[choice]; choice++)
        if (strcmp(names[choice], value) == 0)
            return choice;
    return 0;
}

uint64_t json_hash(const cJSON *node, const char *ignored)
{
    if (!node || (node->string && strcmp(node->string, ignored) == 0))
        return 0;
    uint64_t hash =
        cJSON_IsNumber(node)   ? hash_bytes(1, &node->valuedouble, sizeof node->valuedouble)
        : cJSON_IsString(node) ? hash_bytes(2, node->valuestring, strlen(node->valuestring))
                               : (uint64_t)cJSON_IsTrue(node);
    for (const cJSON *child = node->child; child; child = child->next) {
        const uint64_t own = json_hash(child, ignored);
        hash = cJSON_IsArray(node)
                   ? hash_step(hash + 1, own)
                   : hash + (own ? hash_bytes(own, child->string, strlen(child->string)) : 0);
    }
    return hash;
}
