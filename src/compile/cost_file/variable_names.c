/* VAR(name), by which a cost file reads a variable without counting its place in `x`, and DRAW,
 * which follows the variables there. */
#include "compile/cost_file/cost_file.h"

#include <stdlib.h>

enum { MOST_SUGGESTED = 256 };

static Token next(Token token)
{
    return token_next_code(token, false);
}

static bool is_directive(Declaration declaration)
{
    return token_is(declaration.first, "#");
}

/* The name after `type` and a star, where the declaration has such a pointer. Otherwise it has no
 * length. With `wanted`, it must be that name. */
static Token find_pointer(Declaration declaration, const char *type, const char *wanted)
{
    for (Token token = declaration.first; token.start < declaration.end; token = next(token)) {
        bool has_star = false;
        Token name = next(token);
        for (; token_is(token, type) && token_in(name, " * const restrict __restrict__ ");
             name = next(name))
            has_star |= token_is(name, "*");
        has_star |=
            token_is(token, type) && token_is(next(name), "[") && token_is(next(next(name)), "]");
        if (has_star && name.kind == TOKEN_NAME && (!wanted || token_is(name, wanted)))
            return name;
    }
    return (Token){TOKEN_END, declaration.end, 0};
}

static Token function_name(Declaration declaration)
{
    Token token = declaration.first;
    while (token.start < declaration.end &&
           (!token_is(next(token), "(") || token_is(token, "__attribute__") ||
            token.kind != TOKEN_NAME))
        token = next(token);
    return token;
}

static int refuse_name(const Cost *cost, Token name, starling_error *error)
{
    const char *names[MOST_SUGGESTED];
    int count = 0;
    for (; count < cost->variable_count && count < MOST_SUGGESTED; count++)
        names[count] = cost->variables[count].name;
    Text wanted = {0}, advice = {0};
    text_add_bytes(&wanted, name.start, name.length);
    text_suggest(&advice, text_string(&wanted), "The variables are", names, count);
    const int status = BAD_INPUT(error, "VAR(%.200s) names no variable. %s", text_string(&wanted),
                                 text_string(&advice));
    text_free(&wanted);
    text_free(&advice);
    return status;
}

static int check_point_is_there(const Cost *cost, Declaration declaration, const char *reader,
                                starling_error *error)
{
    if (cost->prepared && (is_directive(declaration) ||
                           token_in(function_name(declaration), " term terms residuals ")))
        return BAD_INPUT(error,
                         "with cost.prepared a row's function gets the prepared values, and "
                         "not the variables. Write %s within `prepare`",
                         reader);
    return is_directive(declaration) || find_pointer(declaration, "real", "x").length
               ? 0
               : BAD_INPUT(
                     error,
                     "%s reads the point, so its function needs the parameter `const real *x`",
                     reader);
}

/* A variable that is per group is a vector in a function that has no row. */
static int add_variable(CostFile *file, Declaration declaration, const Variable *variable,
                        starling_error *error)
{
    const Token row =
        is_directive(declaration) ? token_at("row") : find_pointer(declaration, "Row", NULL);
    if (!variable->per || !row.length) {
        text_format(file->code, variable->is_vector ? "(x + %d)" : "x[%d]", variable->offset);
        file->mixes_groups |= variable->per != NULL;
        return 0;
    }
    const Field *field = NULL;
    TRY(fields_use(file->fields, variable->group_column, NULL, &field, error));
    text_format(file->code, "x[%d + %.*s->%s]", variable->offset, (int)row.length, row.start,
                field->name);
    return 0;
}

static int add_draw(CostFile *file, Declaration declaration, starling_error *error)
{
    const Cost *cost = file->cost;
    if (file->includes)
        return BAD_INPUT(error, "DRAW is for a cost file, and not for a kernel");
    TRY(check_point_is_there(cost, declaration, "DRAW", error));
    file->reads_draw = cost->is_noisy && !cost->is_external;
    text_format(file->code, file->reads_draw ? "x[%d]" : "0", cost->dimension);
    return 0;
}

int variable_names_replace(CostFile *file, Declaration declaration, Token *token, bool *is_taken,
                           starling_error *error)
{
    const Cost *cost = file->cost;
    if ((*is_taken = file->has_random && token_is(*token, "DRAW")))
        return add_draw(file, declaration, error);
    *is_taken = token_is(*token, "VAR") && !file->has_own_var && !file->includes &&
                token_is(token_next_code(*token, true), "(");
    if (!*is_taken)
        return 0;
    const Token name = token_next_code(token_next_code(*token, true), true),
                closer = token_next_code(name, true);
    if (name.kind != TOKEN_NAME || !token_is(closer, ")"))
        return BAD_INPUT(error,
                         "VAR takes a variable's name, as in VAR(%s). An index follows the bracket",
                         cost->variables->name);
    const Variable *variable = cost->variables, *end = variable + cost->variable_count;
    while (variable < end && !token_is(name, variable->name))
        variable++;
    if (variable == end)
        return refuse_name(cost, name, error);
    TRY(check_point_is_there(cost, declaration, "VAR()", error));
    *token = closer;
    return add_variable(file, declaration, variable, error);
}

static bool is_shared_element(const Cost *cost, Token bracket)
{
    const Token index = next(bracket);
    const long d = strtol(index.start, NULL, 0);
    return token_is(bracket, "[") && index.kind == TOKEN_NUMBER && token_is(next(index), "]") &&
           d < cost->dimension && !variable_at(cost, (int)d)->per;
}

/* The point may only be indexed by a literal, or be the first argument of a function that calls it
 * `x` too. */
void variable_names_check_point(CostFile *file, Declaration declaration)
{
    const Token point = find_pointer(declaration, "real", "x"), name = function_name(declaration);
    if (point.length)
        text_format(&file->takers, " %.*s ", (int)name.length, name.start);
    else if (!is_directive(declaration))
        file->mixes_groups |= token_in(name, " term residuals ");
    Token callee = declaration.first, before = callee;
    for (Token token = before; token.start < declaration.end;
         callee = before, before = token, token = next(token)) {
        if (!token_is(token, "x") || token.start == point.start || token_in(before, " -> . "))
            continue;
        const bool is_passed_on = token_is(before, "(") && token_in(next(token), " , ) ") &&
                                  token_in(callee, text_string(&file->takers));
        const bool may_be_point =
            point.length || (is_directive(declaration) && token_is(next(token), "["));
        file->mixes_groups |=
            may_be_point && !is_passed_on && !is_shared_element(file->cost, next(token));
    }
}
