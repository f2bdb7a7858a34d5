/* Reads the cells of one column as they are written: as labels, or to quote a missing one. */
#include "data/text/cells.h"

#include "base/number.h"

#include <inttypes.h>
#include <string.h>

typedef struct LabelReader {
    Labels *labels;
    bool is_text; /* the column is, so fewer words stand for a missing value */
    Text label;
} LabelReader;

static int add_label(void *context, int64_t row, int64_t line, Cell cell, starling_error *error)
{
    (void)row;
    (void)line;
    LabelReader *reader = context;
    if (reader->is_text ? cell_is_missing_text(cell) : cell_is_missing(cell))
        return labels_add(reader->labels, "", error);
    TRY(cell_label(cell, &reader->label, error));
    return labels_add(reader->labels, text_string(&reader->label), error);
}

int table_read_labels(Table *table, int column, Labels *labels, starling_error *error)
{
    const TableColumn *own = &table->columns[column];
    LabelReader reader = {labels, own->type.content == CONTENT_TEXT && !own->date_form, {0}};
    const int status = table_visit_cells(table, column, add_label, &reader, error);
    text_free(&reader.label);
    if (status)
        labels_free(labels);
    else
        labels->rows = table->rows; /* without the empty rows at the end */
    return status;
}

typedef struct WantedCell {
    const Table *table;
    int column;
    int64_t row;
} WantedCell;

static int refuse_wanted(void *context, int64_t row, int64_t line, Cell cell, starling_error *error)
{
    const WantedCell *wanted = context;
    return row == wanted->row ? cell_refuse(wanted->table, wanted->column, cell, line, error) : 0;
}

int table_refuse_missing(const Table *table, int column, int64_t row, starling_error *error)
{
    Table copy = *table; /* a pass records its counts in the table */
    TRY(table_visit_cells(&copy, column, refuse_wanted, &(WantedCell){table, column, row}, error));
    return BAD_INPUT(error, "%s: the file changed while it was in use", table->input->path);
}
