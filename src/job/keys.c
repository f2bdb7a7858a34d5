#include "job/keys.h"

#include "base/names.h"
#include "base/number.h"
#include "compile/fields.h"
#include "model/cost.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_MEMBERS = 32, LONGEST_PATH = 400, LONGEST_EXPRESSIONS = 1 << 18 };

/* The lists and objects whose items cost more than their place in the JSON. */
static const struct {
    const char *path, *items, *advice;
    int most;
} LENGTHS[] = {{"variables", "variables", ". Join like ones in a vector with \"count\"", 100000},
               {"constants", "constants", ". Put the numbers in one of \"tables\"", 10000},
               {"rows", "sources", ". Put the columns in one two-dimensional array", 1024},
               {"tables", "tables", "", MOST_TABLES},
               {"constraints", "constraints", "", MOST_CONSTRAINTS},
               {"cost.objectives", "objectives", "", MOST_OBJECTIVES},
               {"cost.command", "words", "", 4096},
               {"swarm.start", "points", "", 16384}};

static const Key *find(const char *parent, const char *separator, const char *name)
{
    char path[LONGEST_PATH];
    snprintf(path, sizeof path, "%s%s%s", parent, *parent ? separator : "", name);
    const Key *key = KEYS;
    while (key->path && strcmp(key->path, path) != 0)
        key++;
    return key->path ? key : NULL;
}

/* The name of `key` if it is a direct member of `parent`, else NULL. */
static const char *member_name(const Key *parent, const Key *key)
{
    size_t length = strlen(parent->path);
    if (key == parent || strncmp(key->path, parent->path, length) != 0 ||
        (length && key->path[length] != '.'))
        return NULL;
    const char *name = key->path + length + (length > 0);
    return strpbrk(name, ".[") ? NULL : name;
}

static void describe_choices(const Key *key, const char *quote, Text *text)
{
    for (const char *word = key->choices; *word;) {
        int length = (int)strcspn(word, " ");
        const char *before = word == key->choices ? "" : word[length] == ' ' ? ", " : " or ";
        text_format(text, "%s%s%.*s%s", before, quote, length, word, quote);
        word += length + (word[length] == ' ');
    }
}

static void describe(const Key *key, const char *quote, bool with_range, Text *text)
{
    static const char *const KINDS[] = {"a number",      "a whole number", "text",
                                        "true or false", "a list",         "an object"};
    if (key->choices) {
        describe_choices(key, quote, text);
        return;
    }
    const char *before = "";
    for (int i = 0; i < COUNT_OF(KINDS); i++) {
        if (!(key->kinds & 1 << i))
            continue;
        text_format(text, "%s%s", before, KINDS[i]);
        if (with_range && key->most && (1 << i & (KEY_NUMBER | KEY_WHOLE)))
            text_format(text, " from %s to %s", number_text(key->least).text,
                        number_text(key->most).text);
        before = " or ";
    }
}

static int refuse_value(const cJSON *node, const Key *key, const char *path, starling_error *error)
{
    Text found = {0}, wanted = {0};
    if (cJSON_IsString(node))
        text_format(&found, "\"%.200s\"", node->valuestring);
    else if (cJSON_IsNumber(node))
        text_add(&found, isfinite(node->valuedouble) ? number_text(node->valuedouble).text
                                                     : "too large for a double");
    else
        text_add(&found, cJSON_IsArray(node)    ? "a list"
                         : cJSON_IsObject(node) ? "an object"
                         : cJSON_IsNull(node)   ? "null"
                         : cJSON_IsTrue(node)   ? "true"
                                                : "false");
    describe(key, "\"", true, &wanted);
    int status = BAD_INPUT(error, "%s is %s; it must be %s", *path ? path : "the job",
                           text_string(&found), text_string(&wanted));
    text_free(&found);
    text_free(&wanted);
    return status;
}

/* Where `value` stands among the choices, or NULL. */
static const char *find_choice(const char *choices, const char *value)
{
    for (size_t length = 0; *choices; choices += length + (choices[length] != 0)) {
        length = strcspn(choices, " ");
        if (strlen(value) == length && strncmp(choices, value, length) == 0)
            return choices;
    }
    return NULL;
}

static int check_text(const cJSON *node, const Key *key, const char *path, starling_error *error)
{
    if (!key->choices)
        return *node->valuestring ? 0 : BAD_INPUT(error, "%s is empty", path);
    return find_choice(key->choices, node->valuestring) ? 0 : refuse_value(node, key, path, error);
}

static int refuse_name(const Key *parent, const char *name, const char *path, starling_error *error)
{
    const char *names[MOST_MEMBERS];
    const Key *elsewhere = NULL;
    int count = 0;
    for (const Key *key = KEYS; key->path; key++) {
        const char *dot = strrchr(key->path, '.');
        if (member_name(parent, key))
            names[count++] = member_name(parent, key);
        else if (!elsewhere && strcmp(dot ? dot + 1 : key->path, name) == 0)
            elsewhere = key;
    }
    Text advice = {0};
    if (elsewhere)
        text_format(&advice, "Did you mean \"%s\", from the top of the job?", elsewhere->path);
    else
        text_suggest(&advice, name, "The keys here are", names, count);
    int status = BAD_INPUT(error, "unknown key \"%s\". %s", path, text_string(&advice));
    text_free(&advice);
    return status;
}

static int check(const cJSON *node, const Key *key, const char *path, starling_error *error);

static int check_each_member(const cJSON *node, const Key *key, const char *path, Names *seen,
                             starling_error *error)
{
    const Key *any = find(key->path, ".", "NAME");
    char inner[LONGEST_PATH];
    for (const cJSON *member = node->child; member; member = member->next) {
        const char *name = member->string;
        snprintf(inner, sizeof inner, "%.200s%s%.150s", path, *path ? "." : "", name);
        if (names_add(seen, name, 0) >= 0)
            return BAD_INPUT(error, "the key \"%s\" is repeated", inner);
        const Key *named = text_is_name(name) ? find(key->path, ".", name) : NULL;
        const Key *known = named ? named : any;
        if (!known)
            return refuse_name(key, name, inner, error);
        if (any && (!text_is_name(name) || strlen(name) > LONGEST_NAME))
            return BAD_INPUT(error,
                             "\"%s\": a name has letters, digits and underscores, up to %d, and "
                             "does not start with a digit",
                             inner, LONGEST_NAME);
        TRY(check(member, known, inner, error));
    }
    return 0;
}

static int check_members(const cJSON *node, const Key *key, const char *path, starling_error *error)
{
    Names seen = {0};
    TRY(names_close(&seen, check_each_member(node, key, path, &seen, error), error));
    /* What the top of a job must have depends on its use, so keys_check sees to that. */
    for (const Key *other = KEYS; *path && other->path; other++) {
        const char *name = member_name(key, other);
        if (name && other->kinds & KEY_REQUIRED && !json_at(node, name))
            return BAD_INPUT(error, "%s needs \"%s\"", path, name);
    }
    return 0;
}

static int check_items(const cJSON *node, const Key *key, const char *path, starling_error *error)
{
    const Key *item_key = find(key->path, "", "[]");
    char inner[LONGEST_PATH];
    int index = 0;
    for (const cJSON *item = node->child; item; item = item->next) {
        snprintf(inner, sizeof inner, "%.300s[%d]", path, index++);
        TRY(check(item, item_key, inner, error));
    }
    return index ? 0 : BAD_INPUT(error, "%s is an empty list", path);
}

static int check(const cJSON *node, const Key *key, const char *path, starling_error *error)
{
    if (cJSON_IsObject(node) && key->kinds & KEY_OBJECT)
        return check_members(node, key->like ? find("", "", key->like) : key, path, error);
    if (cJSON_IsArray(node) && key->kinds & KEY_LIST)
        return check_items(node, key, path, error);
    if (cJSON_IsString(node) && key->kinds & KEY_TEXT)
        return check_text(node, key, path, error);
    double value = node->valuedouble;
    bool is_number = cJSON_IsNumber(node) && isfinite(value) &&
                     (!key->most || (value >= key->least && value <= key->most)) &&
                     (key->kinds & KEY_NUMBER || (key->kinds & KEY_WHOLE && value == floor(value)));
    return is_number || (cJSON_IsBool(node) && key->kinds & KEY_FLAG)
               ? 0
               : refuse_value(node, key, path, error);
}

int keys_most_items(const char *path)
{
    for (int i = 0; i < COUNT_OF(LENGTHS); i++)
        if (strcmp(LENGTHS[i].path, path) == 0)
            return LENGTHS[i].most;
    return 0;
}

/* A list of plain numbers is one point. */
static int check_lengths(const cJSON *root, starling_error *error)
{
    for (int i = 0; i < COUNT_OF(LENGTHS); i++) {
        const cJSON *node = json_at(root, LENGTHS[i].path);
        const int length = cJSON_GetArraySize(node);
        if (length > LENGTHS[i].most && !(cJSON_IsArray(node) && cJSON_IsNumber(node->child)))
            return BAD_INPUT(error, "%s has %d items, but a job has at most %d %s%s",
                             LENGTHS[i].path, length, LENGTHS[i].most, LENGTHS[i].items,
                             LENGTHS[i].advice);
    }
    return 0;
}

static size_t length_of(const cJSON *node)
{
    return cJSON_IsString(node) ? strlen(node->valuestring) : 0;
}

/* A compiler's time grows faster than the code, and they are all compiled together. */
static int check_expressions(const cJSON *root, starling_error *error)
{
    const cJSON *constraints = json_at(root, "constraints"), *totals = json_at(root, "cost.totals");
    const cJSON *objectives = json_at(root, "cost.objectives");
    size_t length = length_of(json_at(root, "cost.expression")) + length_of(json_at(root, "where"));
    for (const cJSON *item = constraints ? constraints->child : NULL; item; item = item->next)
        length += length_of(item);
    for (const cJSON *item = objectives ? objectives->child : NULL; item; item = item->next)
        length += length_of(item);
    for (const cJSON *item = totals ? totals->child : NULL; item; item = item->next)
        length += length_of(json_at(item, "where"));
    if (length <= LONGEST_EXPRESSIONS)
        return 0;
    return BAD_INPUT(error,
                     "cost.expression, the constraints and each \"where\" have %zu characters "
                     "together, and the limit is %d. Write a loop in a cost.file",
                     length, LONGEST_EXPRESSIONS);
}

int keys_check(const cJSON *root, int needs, starling_error *error)
{
    TRY(check_lengths(root, error));
    TRY(check(root, KEYS, "", error));
    if (needs & NEEDS_VARIABLES && !json_at(root, "variables"))
        return BAD_INPUT(error, "the job needs \"variables\"");
    if (needs & NEEDS_COST && !json_at(root, "cost"))
        return BAD_INPUT(error, "the job needs \"cost\"");
    return check_expressions(root, error);
}

int starling_job_keys(char **text, starling_error *error)
{
    Text table = {0};
    text_add(&table, "| Key | Value | Meaning |\n|---|---|---|\n");
    for (const Key *key = KEYS; key->path; key++) {
        if (!key->meaning)
            continue;
        text_format(&table, "| `%s` | ", key->path);
        describe(key, "`", false, &table);
        text_format(&table, " | %s%s |\n", key->kinds & KEY_REQUIRED ? "Required. " : "",
                    key->meaning);
    }
    if (table.failed)
        text_free(&table);
    *text = table.data;
    return *text ? 0 : error ? NO_MEMORY(error) : STARLING_NO_RESOURCE;
}
