/* The table of keys as a JSON Schema. */
#include "base/number.h"
#include "compile/fields.h"
#include "job/job.h"
#include "job/keys.h"

#include <stdio.h>
#include <string.h>

static void describe(cJSON *schema, const Key *key);

/* What `path` has after `parent`, if that is one step: a name, or "[]". Else NULL. */
static const char *step_below(const char *parent, const char *path)
{
    const size_t length = strlen(parent);
    if (strncmp(parent, path, length) != 0 || !path[length])
        return NULL;
    if (strcmp(path + length, "[]") == 0)
        return path + length;
    const char *name = path + length + (length > 0);
    return (length && path[length] != '.') || strpbrk(name, ".[") ? NULL : name;
}

static void add_types(cJSON *schema, int kinds)
{
    static const char *const TYPES[] = {"number",  "integer", "string",
                                        "boolean", "array",   "object"};
    const bool has_several = __builtin_popcount((unsigned)kinds & (KEY_REQUIRED - 1)) > 1;
    cJSON *parent = has_several ? json_add_list(schema, "type") : schema;
    for (int i = 0; i < COUNT_OF(TYPES); i++)
        if (kinds & 1 << i)
            json_add_text(parent, has_several ? NULL : "type", TYPES[i]);
}

static void add_choices(cJSON *schema, const char *choices)
{
    cJSON *list = json_add_list(schema, "enum");
    for (size_t length = 0; *choices; choices += length + (choices[length] != 0)) {
        char word[64];
        length = strcspn(choices, " ");
        snprintf(word, sizeof word, "%.*s", (int)length, choices);
        json_add_text(list, NULL, word);
    }
}

static void add_members(cJSON *schema, const char *path)
{
    cJSON *properties = NULL, *required = NULL;
    bool takes_any_name = false;
    for (const Key *key = KEYS; key->path; key++) {
        const char *name = step_below(path, key->path);
        if (!name || *name == '[')
            continue;
        if (strcmp(name, "NAME") == 0) {
            cJSON *names = json_add_object(schema, "propertyNames");
            json_add_text(names, "pattern", "^[A-Za-z_][A-Za-z0-9_]*$");
            json_add_number(names, "maxLength", LONGEST_NAME);
            describe(json_add_object(schema, "additionalProperties"), key);
            takes_any_name = true;
            continue;
        }
        properties = properties ? properties : json_add_object(schema, "properties");
        describe(json_add_object(properties, name), key);
        if (key->kinds & KEY_REQUIRED) {
            required = required ? required : json_add_list(schema, "required");
            json_add_text(required, NULL, name);
        }
    }
    if (!takes_any_name)
        json_add_flag(schema, "additionalProperties", false);
}

static void add_items(cJSON *schema, const char *path)
{
    json_add_number(schema, "minItems", 1);
    for (const Key *key = KEYS; key->path; key++) {
        const char *step = step_below(path, key->path);
        if (step && *step == '[')
            describe(json_add_object(schema, "items"), key);
    }
}

static void add_limit(cJSON *schema, const Key *key)
{
    const int most = keys_most_items(key->path);
    if (most && key->kinds & KEY_OBJECT)
        json_add_number(schema, "maxProperties", most);
    if (most && key->kinds & KEY_LIST) {
        json_add_text(json_add_object(json_add_object(schema, "if"), "items"), "type", "number");
        json_add_number(json_add_object(schema, "else"), "maxItems", most);
    }
}

static void describe(cJSON *schema, const Key *key)
{
    if (key->meaning)
        json_add_text(schema, "description", key->meaning);
    add_types(schema, key->kinds);
    if (key->most) {
        json_add_number(schema, "minimum", key->least);
        json_add_number(schema, "maximum", key->most);
    }
    if (key->choices)
        add_choices(schema, key->choices);
    else if (key->kinds & KEY_TEXT)
        json_add_number(schema, "minLength", 1);
    add_limit(schema, key);
    if (key->kinds & KEY_LIST)
        add_items(schema, key->path);
    if (key->kinds & KEY_OBJECT)
        add_members(schema, key->like ? key->like : key->path);
}

int starling_job_schema(char **json, starling_error *error)
{
    ACCEPT_NO_ERROR(error);
    cJSON *root = cJSON_CreateObject();
    json_add_text(root, "$schema", "http://json-schema.org/draft-07/schema#");
    json_add_text(root, "title", "A Starling job");
    describe(root, KEYS);
    return json_finish(root, json, error);
}
