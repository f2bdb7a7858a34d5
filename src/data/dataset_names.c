/* Finds a Dataset's columns by name, and describes the names that there are. */
#include "data/dataset_internal.h"

#include "data/text/headers.h"
#include "data/text/record.h"

enum { MOST_LISTED = 24 };

/* Counts the headers that differ from `name` in letter case at most, and sets `*found` to the last.
 */
static int count_near_headers(const Dataset *dataset, const char *name, bool among_other_names,
                              int *found)
{
    int matches = 0;
    for (int i = 0; *name && i < dataset->count; i++) {
        const DatasetColumn *column = &dataset->columns[i];
        if (column->header && column->is_other_name == among_other_names &&
            same_but_for_case(column->header, name)) {
            matches++;
            *found = i;
        }
    }
    return matches;
}

int dataset_find(const Dataset *dataset, const char *name)
{
    int found = names_find(&dataset->names, name);
    if (found >= 0)
        return found;
    int matches = count_near_headers(dataset, name, false, &found);
    if (!matches)
        matches = count_near_headers(dataset, name, true, &found);
    return matches == 1 ? found : -1;
}

int dataset_write_hint(Dataset *dataset, starling_error *error)
{
    Text *hint = &dataset->hint;
    int named = 0;
    for (int i = 0; i < dataset->count; i++) {
        const char *name = dataset->columns[i].type.name;
        if (*name && !dataset->columns[i].is_other_name && named++ < MOST_LISTED)
            text_format(hint, "%s%.80s", named > 1 ? ", " : "The columns are: ", name);
    }
    text_add(hint, !named ? "No column has a usable name." : named > MOST_LISTED ? ", ..." : ".");
    for (int i = 0; i < dataset->file_count; i++)
        if (dataset->files[i].gives_all_columns && !is_array(&dataset->files[i]))
            headers_explain(&dataset->files[i].table, hint);
    text_add(hint, text_string(&dataset->notes));
    return text_status(hint, error);
}

const char *dataset_hint(const Dataset *dataset)
{
    return text_string(&dataset->hint);
}
