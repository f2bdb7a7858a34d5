/* Turns the operations that the parser finds into warnings, and into changes of the code. */
#include "compile/analysis/analysis.h"

#include "base/number.h"
#include "compile/analysis/parser.h"
#include "compile/analysis/places.h"

#include <stdlib.h>

enum { MOST_WARNINGS = 5, NEARBY_LEXEMES = 100 };

static bool is_within(const Text *text, const char *at)
{
    return (uintptr_t)at - (uintptr_t)text->data < text->length;
}

static bool is_promoted(const IntegerOperation *operation)
{
    return operation->remedy != REMEDY_WARNING && operation->reading != READ_AS_INTEGER;
}

static bool needs_warning(const IntegerOperation *operation)
{
    return operation->remedy == REMEDY_WARNING ? operation->reading == READ_AS_REAL
                                               : operation->is_doubtful;
}

/* Adds the warning on a division, unless its line has one. Returns whether it did. */
static bool warn(const Text *code, const IntegerOperation *operation, Text *warnings)
{
    const Lexeme *sign = operation->sign;
    const Place used = place_of(code->data, sign->from);
    const Place written =
        is_within(code, sign->token.start) ? place_of(code->data, sign->token.start) : used;
    Text line = {0};
    place_add(written, &line);
    text_add(&line, is_promoted(operation)
                        ? ": this divides reals, which keeps the fraction, "
                        : ": this divides integers, which drops the remainder, ");
    if (operation->is_doubtful) {
        text_format(&line, "%s a constant in it is written as a real",
                    is_promoted(operation) ? "since" : "although");
    } else if (used.line != written.line || used.file != written.file) {
        text_add(&line, "and ");
        place_add(used, &line);
        text_add(&line, " uses the result as a real");
    } else {
        text_add(&line, "and uses the result as a real");
    }
    text_add(&line, operation->is_doubtful
                        ? ". Write (real)a / b or (int)(a / b) to say which is meant\n"
                        : ". Write (real)a / b, or (int)(a / b) if that is meant\n");
    const bool is_new = !strstr(text_string(warnings), text_string(&line));
    text_add(warnings, is_new ? text_string(&line) : "");
    warnings->failed |= line.failed;
    text_free(&line);
    return is_new;
}

/* What goes before an operator so that it works in a wider type: a / b becomes a * (real)1 / b. It
 * has the operator's own precedence, so the operands need no brackets. */
static const char *promotion_of(const IntegerOperation *operation)
{
    if (token_in(operation->sign->token, " * / "))
        return operation->remedy == REMEDY_LONG       ? " * 1L "
               : operation->reading >= READ_AS_DOUBLE ? " * (double)1 "
                                                      : " * (real)1 ";
    return operation->remedy == REMEDY_REAL ? " + 0.0 " : " + 0L ";
}

/* Writes `code` with each lexeme's `promotions`, which may be NULL, before it. A macro may have
 * other uses, so the use that needs one is written out in full, on as many lines as it took. */
static void write_promoted(const Text *code, const Lexemes *lexemes, const char *const *promotions,
                           Text *out)
{
    const char *copied = code->data;
    for (int64_t first = 0, end = 0; first < lexemes->count; first = end) {
        const Lexeme *use = &lexemes->list[first];
        bool is_changed = false;
        for (; end < lexemes->count && lexemes->list[end].from == use->from; end++)
            is_changed |= promotions[end] != NULL;
        if (!is_changed)
            continue;
        text_add_bytes(out, copied, (size_t)(use->from - copied));
        for (int64_t i = first; i < end; i++)
            text_format(out, "%s%.*s ", promotions[i] ? promotions[i] : "",
                        (int)lexemes->list[i].token.length, lexemes->list[i].token.start);
        for (copied = use->from; copied < use->to; copied++)
            text_add(out, *copied == '\n' ? "\n" : "");
    }
    text_add(out, copied);
}

/* What was generated from expressions comes before the first of the user's files. */
static const char *start_of_files(const GeneratedSource *generated)
{
    return strstr(generated->code.data, "\n#line ");
}

/* Whether the quotient at `sign` is of a name and a constant whose remainder is taken nearby, as
 * with i / N and i % N. A constant's lexemes are its number in brackets. */
static bool has_remainder_nearby(const Lexemes *lexemes, const Lexeme *sign)
{
    const int64_t place = sign - lexemes->list, end = lexemes->count - 2;
    if (place >= end || !token_is(sign->token, "/") || sign[-1].token.kind != TOKEN_NAME ||
        !sign[2].constant)
        return false;
    for (int64_t i = larger(place - NEARBY_LEXEMES, 1); i < smaller(place + NEARBY_LEXEMES, end);
         i++) {
        const Lexeme *other = &lexemes->list[i];
        if (token_is(other->token, "%") && other[2].constant == sign[2].constant &&
            token_equals(other[-1].token, sign[-1].token))
            return true;
    }
    return false;
}

static int apply(CParser *parser, const Lexemes *lexemes, GeneratedSource *generated,
                 starling_error *error)
{
    const char **promotions = calloc((size_t)lexemes->count + 1, sizeof *promotions);
    if (!promotions)
        return NO_MEMORY(error);
    bool is_changed = false;
    const char *files = start_of_files(generated), *warned_at = files;
    for (int64_t i = 0, warned = 0; i < parser->operation_count; i++) {
        IntegerOperation *operation = &parser->operations[i];
        const Lexeme *sign = operation->sign;
        if (!is_within(&generated->code, sign->from) || !files || sign->from < files)
            continue;
        if (is_promoted(operation)) {
            promotions[sign - lexemes->list] = promotion_of(operation);
            /* A checkpoint from when such a quotient was right in integers must still resume. */
            generated->has_real_quotients |=
                token_is(sign->token, "/") && operation->reading != READ_FOR_SIGN;
            is_changed = true;
            operation->is_doubtful |=
                operation->reading != READ_FOR_SIGN && has_remainder_nearby(lexemes, sign);
        }
        if (needs_warning(operation) && warned < MOST_WARNINGS && sign->from > warned_at) {
            warned += warn(&generated->code, operation, &generated->warnings);
            warned_at = strchrnul(sign->from, '\n');
        }
    }
    if (is_changed)
        write_promoted(&generated->code, lexemes, promotions, &generated->promoted_code);
    free(promotions);
    return text_status(&generated->promoted_code, error);
}

int integers_analyse(const Cost *cost, const Preprocessed *code, GeneratedSource *generated,
                     starling_error *error)
{
    CParser parser = c_parser_on(&code->lexemes);
    parser.users_code = start_of_files(generated);
    if (!code->is_too_large)
        parse_file(&parser);
    generated->converted_data =
        code->is_too_large || parser.is_too_deep ? UINT64_MAX : parser.converted_data;
    int status =
        parser.failed || parser.names.failed || parser.members.failed ? NO_MEMORY(error) : 0;
    if (code->is_too_large || parser.is_too_deep)
        text_format(
            &generated->warnings,
            "the cost is too long or nests too deeply to be checked for divisions of integers%s\n",
            cost->constant_count ? ", and a whole constant is an integer throughout" : "");
    else if (!status)
        status = apply(&parser, &code->lexemes, generated, error);
    c_parser_free(&parser);
    return status ? status : text_status(&generated->warnings, error);
}
