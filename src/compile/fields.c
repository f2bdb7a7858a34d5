/* Collects the fields of a cost's Row. */
#include "compile/fields.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

int fields_use(Fields *fields, int column, const char *name, const Field **field,
               starling_error *error)
{
    for (int i = 0; i < fields->count; i++) {
        *field = &fields->list[i];
        if ((*field)->column == column && (!name || strcmp((*field)->name, name) == 0))
            return 0;
    }
    if (fields->count == STARLING_MOST_COLUMNS)
        return BAD_INPUT(error,
                         "the cost uses more than %d columns; put them in one two-dimensional "
                         ".npy array",
                         STARLING_MOST_COLUMNS);
    Field *added = &fields->list[fields->count];
    *added = (Field){.column = column};
    if (name)
        snprintf(added->name, sizeof added->name, "%s", name);
    else
        snprintf(added->name, sizeof added->name, "starling_column%d", fields->count);
    fields->count++;
    *field = added;
    return 0;
}

int fields_check_spelling(Fields *fields, int column, const char *spelling, starling_error *error)
{
    for (const Field *other = fields->list; other < fields->list + fields->count; other++)
        if (*other->spelling && dataset_are_aliases(fields->rows, other->column, column))
            return BAD_INPUT(error,
                             "\"%s\" and \"%s\" would both be one column, by two lines of its "
                             "header. Use one, or declare the name that means something else",
                             other->spelling, spelling);
    for (Field *field = fields->list; field < fields->list + fields->count; field++) {
        if (field->column != column)
            continue;
        if (!*field->spelling)
            snprintf(field->spelling, sizeof field->spelling, "%s", spelling);
        if (strcmp(field->spelling, spelling) == 0 || strcasecmp(field->spelling, spelling) != 0)
            return 0;
        return BAD_INPUT(error,
                         "\"%s\" and \"%s\" would both be the column \"%s\". Spell it one way, or "
                         "declare the name that means something else",
                         field->spelling, spelling, dataset_column(fields->rows, column)->name);
    }
    return 0;
}
