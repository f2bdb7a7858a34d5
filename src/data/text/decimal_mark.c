#include "data/text/decimal_mark.h"

#include <inttypes.h>

#define SOURCE_FORM "in the source, as in {\"file\": ..., \"column\": ..., \"decimal\": \",\"}"

typedef struct Mark {
    char character;
    const char *name;
    Spelling plain, grouped, maybe;
} Mark;

static const Mark point = {'.', "point", SPELLING_POINT, SPELLING_GROUPED_POINT,
                           SPELLING_MAYBE_POINT};
static const Mark comma = {',', "comma", SPELLING_COMMA, SPELLING_GROUPED_COMMA,
                           SPELLING_MAYBE_COMMA};

static bool has(unsigned spellings, Spelling spelling)
{
    return spellings >> spelling & 1;
}

static bool proves(unsigned spellings, const Mark *mark)
{
    return has(spellings, mark->plain) || has(spellings, mark->grouped);
}

/* The first number that can only have this decimal mark, or NULL. */
static const Sighting *proof(const Marks *marks, const Mark *mark)
{
    const Sighting *plain = &marks->first[mark->plain], *grouped = &marks->first[mark->grouped];
    if (!has(marks->seen, mark->grouped))
        return has(marks->seen, mark->plain) ? plain : NULL;
    return has(marks->seen, mark->plain) && plain->line <= grouped->line ? plain : grouped;
}

static int check_given_mark(const Marks *marks, const Table *table, starling_error *error)
{
    const Mark *other = table->decimal == '.' ? &comma : &point;
    const Sighting *wrong = proof(marks, other);
    if (!wrong)
        return 0;
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is written for a decimal %s, but the source has \"decimal\": \"%c\"",
              wrong->value.text, other->name, table->decimal);
    return table_locate(table, wrong->line, wrong->column, error);
}

static int refuse_mixture(const Sighting *with_point, const Sighting *with_comma,
                          const Table *table, starling_error *error)
{
    bool comma_later = with_comma->line >= with_point->line;
    const Sighting *later = comma_later ? with_comma : with_point;
    const Sighting *earlier = comma_later ? with_point : with_comma;
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is written for a decimal %s, but \"%s\" on line %" PRId64
              " for a decimal %s. A table has one \"decimal\" mark: correct one of them.",
              later->value.text, comma_later ? comma.name : point.name, earlier->value.text,
              earlier->line, comma_later ? point.name : comma.name);
    return table_locate(table, later->line, later->column, error);
}

static int refuse_ambiguity(const Marks *marks, const Mark *mark, const Table *table,
                            starling_error *error)
{
    const Sighting *cell = &marks->first[mark->maybe];
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is ambiguous: the %s could be a decimal mark or separate thousands. Set "
              "\"decimal\" to \"%c\" for the first or \"%c\" for the second " SOURCE_FORM ".",
              cell->value.text, mark->name, mark->character, mark == &point ? ',' : '.');
    return table_locate(table, cell->line, cell->column, error);
}

int marks_settle(const Marks *marks, const Table *table, char *again, starling_error *error)
{
    *again = 0;
    if (table->decimal)
        return check_given_mark(marks, table, error);
    const Sighting *with_point = proof(marks, &point), *with_comma = proof(marks, &comma);
    if (with_point && with_comma)
        return refuse_mixture(with_point, with_comma, table, error);

    /* Other columns could be versions or addresses, so they never contradict the loaded ones. */
    unsigned evidence = marks->seen | table->spellings;
    const Mark *mark = with_point ? &point : with_comma ? &comma : NULL;
    if (!mark && proves(evidence, &point) != proves(evidence, &comma))
        mark = proves(evidence, &point) ? &point : &comma;
    bool semicolons = table->delimiter == ';' && table->width > 1;
    if (!mark && !semicolons && !proves(evidence, &comma))
        mark = &point;

    if (mark != &comma && has(marks->seen, comma.maybe)) {
        if (!mark || !has(evidence, point.grouped))
            return refuse_ambiguity(marks, &comma, table, error);
        *again = '.';
    }
    if (mark != &point && has(marks->seen, point.maybe)) {
        if (!mark || !has(evidence, comma.grouped))
            return refuse_ambiguity(marks, &point, table, error);
        *again = ',';
    }
    return 0;
}
