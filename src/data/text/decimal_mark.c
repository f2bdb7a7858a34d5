/* Chooses between a decimal point and a decimal comma, and words the refusals. */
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
static const CellExample *proof(const SpellingsSeen *spellings_seen, const Mark *mark)
{
    const CellExample *plain = &spellings_seen->first[mark->plain],
                      *grouped = &spellings_seen->first[mark->grouped];
    if (!has(spellings_seen->seen, mark->grouped))
        return has(spellings_seen->seen, mark->plain) ? plain : NULL;
    return has(spellings_seen->seen, mark->plain) && plain->line <= grouped->line ? plain : grouped;
}

static int check_given_mark(const SpellingsSeen *spellings_seen, const Table *table,
                            starling_error *error)
{
    const Mark *other = table->options.decimal == '.' ? &comma : &point;
    const CellExample *wrong = proof(spellings_seen, other);
    if (!wrong)
        return 0;
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is written for a decimal %s, but the source has \"decimal\": \"%c\"",
              wrong->value.text, other->name, table->options.decimal);
    return table_locate(table, wrong->line, wrong->column, error);
}

static int refuse_mixture(const CellExample *with_point, const CellExample *with_comma,
                          const Table *table, starling_error *error)
{
    bool comma_later = with_comma->line >= with_point->line;
    const CellExample *later = comma_later ? with_comma : with_point;
    const CellExample *earlier = comma_later ? with_point : with_comma;
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is written for a decimal %s, but \"%s\" on line %" PRId64
              " for a decimal %s. A table has one \"decimal\" mark: correct one of them.",
              later->value.text, comma_later ? comma.name : point.name, earlier->value.text,
              earlier->line, comma_later ? point.name : comma.name);
    return table_locate(table, later->line, later->column, error);
}

static int refuse_ambiguity(const SpellingsSeen *spellings_seen, const Mark *mark,
                            const Table *table, starling_error *error)
{
    const CellExample *cell = &spellings_seen->first[mark->maybe];
    error_set(error, STARLING_BAD_INPUT,
              "\"%s\" is ambiguous: the %s could be a decimal mark or separate thousands. Set "
              "\"decimal\" to \"%c\" for the first or \"%c\" for the second " SOURCE_FORM ".",
              cell->value.text, mark->name, mark->character, mark == &point ? ',' : '.');
    return table_locate(table, cell->line, cell->column, error);
}

int decimal_mark_decide(const SpellingsSeen *spellings_seen, const Table *table, char *again,
                        starling_error *error)
{
    *again = 0;
    if (table->options.decimal)
        return check_given_mark(spellings_seen, table, error);
    const CellExample *with_point = proof(spellings_seen, &point),
                      *with_comma = proof(spellings_seen, &comma);
    if (with_point && with_comma)
        return refuse_mixture(with_point, with_comma, table, error);

    /* Other columns could be versions or addresses, so they never contradict the loaded ones. */
    unsigned evidence = spellings_seen->seen | table->spellings;
    const Mark *mark = with_point ? &point : with_comma ? &comma : NULL;
    if (!mark && proves(evidence, &point) != proves(evidence, &comma))
        mark = proves(evidence, &point) ? &point : &comma;
    bool semicolons = table->delimiter == ';' && table->width > 1;
    if (!mark && !semicolons && !proves(evidence, &comma))
        mark = &point;

    if (mark != &comma && has(spellings_seen->seen, comma.maybe)) {
        if (!mark || !has(evidence, point.grouped))
            return refuse_ambiguity(spellings_seen, &comma, table, error);
        *again = '.';
    }
    if (mark != &point && has(spellings_seen->seen, point.maybe)) {
        if (!mark || !has(evidence, comma.grouped))
            return refuse_ambiguity(spellings_seen, &point, table, error);
        *again = ',';
    }
    return 0;
}
