/* Finds whether a cost file may convert an integer column to a real. It goes by the tokens around
 * each mention, and says yes wherever it does not recognise the use. Offsets into a table and
 * identifiers are the uses that it knows: they are often long, and lose nothing in float32. */
#include "compile/precision/precision.h"

#include "compile/cost_file/tokens.h"

enum { MOST_ALIASES = 3 };

static const char INTEGER_TYPES[] = " int long unsigned size_t int32_t uint32_t int64_t uint64_t ";

/* The tokens between two of ; , { } ? : and the logical operators, outside square brackets. */
typedef struct Clause {
    bool has_mention; /* outside square brackets, and not cast to double or assigned to */
    bool compares;
    bool declares_integer, declares_pointer;
    Token target; /* the name before =, if it has one */
} Clause;

static Token next(Token token)
{
    return token_next_code(token, false);
}

static bool is_converted(const char *code, Token name, bool is_field, int aliases);

static bool converts(const char *code, const Clause *clause, Token name, int aliases)
{
    if (!clause->has_mention || clause->compares || clause->declares_pointer)
        return false;
    if (!clause->target.length || !clause->declares_integer)
        return !token_equals(clause->target, name);
    return aliases == MOST_ALIASES || is_converted(code, clause->target, false, aliases + 1);
}

/* Whether a variable is changed in place at `token`, as by i++ or i += 2, or given a value. */
static bool is_assigned(Token token)
{
    const Token first = next(token), second = next(first);
    return token_is(first, "=")
               ? !token_is(second, "=")
               : token_in(first, " + - ") && (token_equals(first, second) || token_is(second, "="));
}

/* `before` are the tokens before `token`, the latest first. */
static void note_token(Clause *clause, Token token, const Token *before)
{
    const bool is_equals = token_is(token, "=");
    clause->compares |= token_in(token, " < > ") || (is_equals && token_in(before[0], " = ! "));
    clause->declares_integer |= !clause->target.length && token_in(token, INTEGER_TYPES);
    if (is_equals && before[0].kind == TOKEN_NAME && !token_is(next(token), "=")) {
        clause->target = before[0];
        clause->declares_pointer = token_is(before[1], "*") && before[2].kind == TOKEN_NAME;
    }
}

static bool is_mention(Token token, const Token *before, bool is_field)
{
    if (token_in(before[0], " -> . ") != is_field || is_assigned(token) ||
        (token_is(before[0], "+") && token_is(before[1], "+")))
        return false;
    const Token *cast = before + (is_field ? 2 : 0);
    cast += token_is(*cast, "(");
    return !(token_is(cast[0], ")") && token_is(cast[1], "double"));
}

static bool is_converted(const char *code, Token name, bool is_field, int aliases)
{
    enum { REMEMBERED = 5 };
    Token before[REMEMBERED] = {0};
    for (int i = 0; i < REMEMBERED; i++)
        before[i].start = code;
    Clause clause = {.target = before[0]};
    int depth = 0;
    for (Token token = next(before[0]); token.kind != TOKEN_END; token = next(token)) {
        depth += token_is(token, "[") - token_is(token, "]");
        if (!depth && token_in(token, " ; , { } ? : & | # ")) {
            if (converts(code, &clause, name, aliases))
                return true;
            clause = (Clause){.declares_integer = clause.declares_integer && token_is(token, ","),
                              .target = {.start = code}};
        } else if (!depth) {
            note_token(&clause, token, before);
            clause.has_mention |= token_equals(token, name) && is_mention(token, before, is_field);
        }
        memmove(before + 1, before, (REMEMBERED - 1) * sizeof *before);
        before[0] = token;
    }
    return converts(code, &clause, name, aliases);
}

bool precision_is_converted(const char *code, const char *name, bool is_field)
{
    return strstr(code, "##") || is_converted(code, token_at(name), is_field, 0);
}
