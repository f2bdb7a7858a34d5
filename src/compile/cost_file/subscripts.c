/* Finds a literal index past the end of a point in a cost file. No compiler would see it, since the
 * functions take pointers. */
#include "compile/cost_file/cost_file.h"

#include <stdlib.h>

static Token next(Token token)
{
    return token_next_code(token, false);
}

/* The name of the parameter after `token`, which is left at the comma or bracket that ends it. */
static Token read_parameter(Token *token)
{
    Token name = *token;
    while ((*token = next(*token)).kind != TOKEN_END && !token_in(*token, " , ) "))
        name = token->kind == TOKEN_NAME ? *token : name;
    return name;
}

/* A function that may choose by size, or that declares the name again, is left alone. */
static bool is_plain(Token token, const char *end, Token name)
{
    for (; token.start < end; token = next(token))
        if (token_in(token, " DIM # ") ||
            (token_in(token, " real double float int cplx ") && token_equals(next(token), name)))
            return false;
    return true;
}

static int check_array(Token body, const char *end, Token name, int length, const char *source,
                       const char **fault, starling_error *error)
{
    if (!is_plain(body, end, name))
        return 0;
    for (Token before = body; before.start < end; before = next(before)) {
        Token array = next(before), index = next(next(array));
        if (token_in(before, " -> . & ") || !token_equals(array, name) ||
            !token_is(next(array), "[") || index.kind != TOKEN_NUMBER ||
            !token_is(next(index), "]") || strtoll(index.start, NULL, 0) < length)
            continue;
        *fault = index.start;
        return BAD_INPUT(error, "%.*s[%.*s] is past the end: %s it indices 0 to %d",
                         (int)name.length, name.start, (int)index.length, index.start, source,
                         length - 1);
    }
    return 0;
}

int subscripts_check(const Cost *cost, Token token, const char *end, const char **fault,
                     starling_error *error)
{
    while (token.start < end && !token_in(token, " { = # ") && !token_is(next(token), "("))
        token = next(token);
    const bool is_prepare = cost->prepared && token_is(token, "prepare");
    const bool is_list = cost->residuals && token_is(token, "residuals");
    if (token.start >= end ||
        !(is_prepare || is_list || token_in(token, " cost term terms finish objectives ")))
        return 0;
    const bool gets_prepared = cost->prepared && token_in(token, " term terms residuals ");
    const char *const variables = "the variables give", *const prepared = "cost.prepared gives";
    token = next(token);
    const Token first = read_parameter(&token),
                second = is_prepare || is_list ? read_parameter(&token) : first;
    if (is_list && token_is(token, ",")) {
        const Token out = read_parameter(&token);
        TRY(check_array(token, end, out, cost->residuals, "cost.residuals gives", fault, error));
    }
    TRY(check_array(token, end, first, gets_prepared ? cost->prepared : cost->dimension,
                    gets_prepared ? prepared : variables, fault, error));
    return is_prepare ? check_array(token, end, second, cost->prepared, prepared, fault, error) : 0;
}
