/* Names the fields of MATLAB's structs, limits them, and words the messages about them. */
#include "data/array/matlab_struct.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 24 };

int matlab_struct_refuse_array(const Array *array, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: is a struct array, and only the fields of a single struct are read. Save "
                     "it with a field's values joined, as in E = [%.200s.E].",
                     array->label, array->name);
}

int matlab_struct_refuse_size(const Array *array, starling_error *error)
{
    return BAD_INPUT(error,
                     "%s: is a struct beyond the limits of %d levels, %d fields in a file and %d "
                     "bytes in a field's whole name. Save it with only the fields that you need.",
                     array->label, DEEPEST_STRUCT, MOST_FIELDS, LONGEST_FIELD_NAME);
}

int matlab_refuse_cell(const Array *array, starling_error *error)
{
    return archive_refuse_class(array, "of class cell, with more than a text in each cell", error);
}

/* Refuses both arrays if the last has the name of an earlier one. */
static int check_unique(Archive *archive, starling_error *error)
{
    const int last = archive->count - 1;
    const int other = names_add(&archive->names, archive->arrays[last].name, last);
    if (other < 0)
        return 0;
    const int status =
        BAD_INPUT(error, "%s: is in its struct twice. Save it again.", archive->arrays[last].label);
    TRY(archive_defer(&archive->arrays[other], status, error));
    return archive_defer(&archive->arrays[last], status, error);
}

int matlab_struct_add_field(Archive *archive, int parent, const char *field, starling_error *error)
{
    const Array *owner = &archive->arrays[parent];
    const int depth = owner->depth + 1;
    if (depth > DEEPEST_STRUCT || archive->field_count == MOST_FIELDS ||
        strlen(owner->name) + 1 + strlen(field) > LONGEST_FIELD_NAME)
        return matlab_struct_refuse_size(owner, error);
    char name[LONGEST_FIELD_NAME + 1];
    stpcpy(stpcpy(stpcpy(name, owner->name), "."), field);
    Array *array;
    TRY(archive_add(archive, name, &array, error));
    archive->field_count++;
    array->depth = depth;
    return check_unique(archive, error);
}

static int refuse_bare_struct(const Archive *archive, int index, starling_error *error)
{
    const Array *owner = &archive->arrays[index], *example = NULL;
    Text fields = {0};
    int count = 0;
    for (const Array *array = owner + 1; array < archive->arrays + archive->count; array++) {
        if (!example || (example->refusal && !array->refusal))
            example = array;
        if (array->depth == owner->depth + 1 && count++ < MOST_LISTED)
            text_format(&fields, "%s%.64s", count > 1 ? ", " : "",
                        array->name + strlen(owner->name) + 1);
    }
    int status = text_status(&fields, error);
    if (!status && !example)
        status = BAD_INPUT(error, "%s: is a struct without fields", owner->label);
    else if (!status)
        status = BAD_INPUT(error,
                           "%s: is a struct. Choose a field, as in \"variable\": \"%.200s\". Its "
                           "fields are: %s%s",
                           owner->label, example->name, text_string(&fields),
                           count > MOST_LISTED ? ", ..." : ".");
    text_free(&fields);
    return status;
}

int matlab_struct_finish(Archive *archive, int index, int status, starling_error *error)
{
    return archive_defer(&archive->arrays[index],
                         status ? status : refuse_bare_struct(archive, index, error), error);
}
