/* The input is a text table. */
#include "fuzz.h"

#include "data/text/table.h"

#include "base/number.h"

#include <math.h>

enum { MOST_READ_COLUMNS = 3 };

/* Labels and numbers must have the same rows, and a missing number must be found again. */
static void read_column(Table *table, int column)
{
    Labels labels = {0};
    if (succeeds(table_read_labels(table, column, &labels, &failure)) &&
        succeeds(table_load(table, &column, 1, &failure))) {
        fuzz_accept();
        REQUIRE(labels.rows == table->rows);
        const int64_t last = table->rows - 1;
        if (table->columns[column].type.element == ELEMENT_REAL &&
            isnan(table->values[column][last]))
            REQUIRE(!succeeds(table_refuse_missing(table, column, last, &failure)));
    }
    labels_free(&labels);
}

static void read_table(const Input *input, LineRange lines)
{
    Table table;
    if (succeeds(table_open(input, (TableOptions){.unit_seconds = 1, .lines = lines}, "y", &table,
                            &failure))) {
        table.allows_missing = true;
        for (int column = 0; column < smaller(table.width, MOST_READ_COLUMNS); column++)
            read_column(&table, column);
    }
    table_close(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    Input input;
    fuzz_write("y.csv", bytes, length);
    if (succeeds(input_open("y.csv", false, &input, &failure)) && input.format >= FORMAT_TEXT) {
        fuzz_data_file("y.csv");
        read_table(&input, (LineRange){0});
        read_table(&input, (LineRange){(int64_t)(length % 4), 3 + (int64_t)(length / 4 % 4)});
    }
    input_close(&input);
    return 0;
}
