/* Text between two directives is collected and then expanded. A macro's arguments are expanded,
 * put into its body, and the whole is expanded again with that macro turned off. */
#include "compile/analysis/preprocessor.h"

#include "base/list.h"
#include "compile/analysis/parser.h"

enum { MACRO_NAMES, CONSTANT_NAMES };

/* A list starts with room for this many lexemes, which is enough for most macros. */
enum { USUAL_BODY = 64 };

typedef struct Macro {
    Token name; /* within its #define */
    const Constant *constant;
    bool is_defined, is_expanding;
} Macro;

typedef struct Preprocessor {
    Preprocessed *result;
    Symbols macros;
    int64_t made; /* lexemes, in any list */
    int depth;    /* of the expansions under way */
    /* The open #if directives, and the one of them that is skipping its text, from 1; or 0. */
    int conditions, skipping;
    bool has_taken_branch; /* of that one */
    bool failed;
} Preprocessor;

/* Some lexemes of a list. */
typedef struct Span {
    const Lexeme *first, *end;
} Span;

static void expand(Preprocessor *preprocessor, Span span, Lexemes *out);

static Span span_of(const Lexemes *lexemes)
{
    return (Span){lexemes->list, lexemes->count ? lexemes->list + lexemes->count : lexemes->list};
}

static bool has_stopped(const Preprocessor *preprocessor)
{
    return preprocessor->failed || preprocessor->result->is_too_large;
}

static void append(Preprocessor *preprocessor, Lexemes *lexemes, Lexeme lexeme)
{
    if (++preprocessor->made > MOST_LEXEMES)
        preprocessor->result->is_too_large = true;
    else if (list_reserve(&lexemes->list, &lexemes->capacity,
                          lexemes->count ? lexemes->count + 1 : USUAL_BODY, sizeof lexeme))
        lexemes->list[lexemes->count++] = lexeme;
    else
        preprocessor->failed = true;
}

/* The lexeme that starts with `token`. */
static Lexeme lexeme_at(Token token)
{
    static const char OPERATORS[] =
        " <<= >>= ... << >> <= >= == != && || ++ -- += -= *= /= %= &= |= ^= ";
    for (size_t length = 3; token.kind == TOKEN_SYMBOL && length > token.length; length--)
        if (strnlen(token.start, length) == length &&
            token_in((Token){TOKEN_SYMBOL, token.start, length}, OPERATORS))
            token.length = length;
    return (Lexeme){token, token.start, .to = token.start + token.length};
}

static bool ends_line(Token token)
{
    return token.kind == TOKEN_NEWLINE || token.kind == TOKEN_END;
}

/* The next token within a directive. */
static Token next(Token token)
{
    return ends_line(token) ? token : token_next_code(lexeme_at(token).token, true);
}

static bool takes_arguments(const Macro *macro)
{
    return macro->name.start[macro->name.length] == '(';
}

/* The comma or bracket that ends the argument at `first`, or the end of the span. Commas do not end
 * the arguments that `are_the_rest`. */
static const Lexeme *argument_end(const Lexeme *first, const Lexeme *end, bool are_the_rest)
{
    for (int depth = 0; first < end; first++) {
        depth += token_is(first->token, "(") - token_is(first->token, ")");
        if (depth < 0 || (!depth && !are_the_rest && token_is(first->token, ",")))
            break;
    }
    return first;
}

/* Whether `name` is a parameter of `macro`, and if so, which of the `arguments` it stands for. */
static bool find_argument(const Macro *macro, Token name, Span arguments, Span *found)
{
    if (name.kind != TOKEN_NAME || !takes_arguments(macro))
        return false;
    for (Token token = next(next(macro->name)); !ends_line(token) && !token_is(token, ")");
         token = next(token)) {
        const bool is_rest = token_is(token, ".") && token_is(name, "__VA_ARGS__");
        if (!is_rest && !token_is(token, ",") && !token_equals(token, name))
            continue;
        *found = (Span){arguments.first, argument_end(arguments.first, arguments.end, is_rest)};
        if (!token_is(token, ","))
            return true;
        arguments.first = found->end + (found->end < arguments.end);
    }
    return false;
}

/* Joins the lexeme at `index` to the one before it, as ## does. */
static void paste(Preprocessor *preprocessor, Lexemes *body, int64_t index)
{
    if (index < 1 || index >= body->count)
        return;
    const Token left = body->list[index - 1].token, right = body->list[index].token;
    preprocessor->made += (int64_t)(left.length + right.length);
    char *text = calloc_in(&preprocessor->result->memory, left.length + right.length + 1, 1);
    if (!text) {
        preprocessor->failed = true;
        return;
    }
    memcpy(mempcpy(text, left.start, left.length), right.start, right.length);
    body->list[index - 1] = lexeme_at(token_at(text));
    body->count--;
    memmove(body->list + index, body->list + index + 1,
            (size_t)(body->count - index) * sizeof(Lexeme));
}

/* Appends the macro's body to `body`, with the arguments in place. */
static void substitute(Preprocessor *preprocessor, const Macro *macro, Span arguments,
                       Lexemes *body)
{
    Token token = macro->name;
    while (takes_arguments(macro) && !ends_line(token) && !token_is(token, ")"))
        token = next(token);
    for (Token before = token; !ends_line(token = next(token)) && !has_stopped(preprocessor);
         before = token) {
        const int64_t index = body->count;
        Span argument;
        if (token_in(token, " # ## "))
            continue;
        if (!find_argument(macro, token, arguments, &argument)) {
            Lexeme lexeme = lexeme_at(token);
            lexeme.constant = macro->constant;
            append(preprocessor, body, lexeme);
        } else if (token_is(before, "#")) {
            append(preprocessor, body, lexeme_at(token_at("\"\"")));
        } else if (token_is(before, "##") || token_is(next(token), "##")) {
            for (; argument.first < argument.end; argument.first++)
                append(preprocessor, body, *argument.first);
        } else {
            expand(preprocessor, argument, body);
        }
        if (token_is(before, "##"))
            paste(preprocessor, body, index);
    }
}

/* Appends the expansion of a use of `macro`, which runs from its name to `last`. */
static void expand_use(Preprocessor *preprocessor, Macro *macro, const Lexeme *name,
                       const Lexeme *last, Lexemes *out)
{
    const int64_t first = out->count;
    Lexemes body = {0};
    preprocessor->result->is_too_large |=
        ++preprocessor->depth > DEEPEST_ANALYSIS || ++preprocessor->made > MOST_LEXEMES;
    substitute(preprocessor, macro, (Span){name < last ? name + 2 : last, last}, &body);
    macro->is_expanding = true;
    expand(preprocessor, span_of(&body), out);
    macro->is_expanding = false;
    preprocessor->depth--;
    free(body.list);
    for (int64_t i = first; !preprocessor->depth && i < out->count; i++) {
        out->list[i].from = name->from;
        out->list[i].to = last->to;
    }
}

static void expand(Preprocessor *preprocessor, Span span, Lexemes *out)
{
    for (const Lexeme *at = span.first; at < span.end && !has_stopped(preprocessor); at++) {
        Macro *macro = symbols_find(&preprocessor->macros, at->token, MACRO_NAMES);
        Lexeme lexeme = *at;
        lexeme.is_final |= macro && macro->is_expanding;
        const bool is_macro = macro && macro->is_defined && !lexeme.is_final;
        const Lexeme *last = at;
        if (is_macro && takes_arguments(macro))
            last = at + 1 < span.end && token_is(at[1].token, "(")
                       ? argument_end(at + 2, span.end, true)
                       : span.end;
        if (is_macro && last < span.end) {
            expand_use(preprocessor, macro, at, last, out);
            at = last;
        } else {
            append(preprocessor, out, lexeme);
        }
    }
}

static bool is_defined(const Preprocessor *preprocessor, Token name)
{
    const Macro *macro = symbols_find(&preprocessor->macros, name, MACRO_NAMES);
    return macro && macro->is_defined;
}

/* Whether the condition of the directive that `word` names holds. */
static bool holds(Preprocessor *preprocessor, Token word)
{
    if (token_in(word, " else ifdef ifndef "))
        return token_is(word, "else") ||
               is_defined(preprocessor, next(word)) == token_is(word, "ifdef");
    Lexemes written = {0}, expanded = {0};
    for (Token token = next(word); !ends_line(token); token = next(token)) {
        Lexeme lexeme = lexeme_at(token);
        if (token_is(token, "defined")) {
            const bool has_brackets = token_is(next(token), "(");
            token = has_brackets ? next(next(token)) : next(token);
            lexeme = lexeme_at(token_at(is_defined(preprocessor, token) ? "1" : "0"));
            token = has_brackets ? next(token) : token;
        }
        append(preprocessor, &written, lexeme);
    }
    expand(preprocessor, span_of(&written), &expanded);
    const bool result = parse_condition(&expanded);
    free(written.list);
    free(expanded.list);
    return result;
}

static void take_condition(Preprocessor *preprocessor, Token word)
{
    const bool opens = token_in(word, " if ifdef ifndef ");
    preprocessor->conditions += opens;
    const bool is_own = preprocessor->skipping == preprocessor->conditions;
    if (token_is(word, "endif")) {
        preprocessor->skipping = is_own ? 0 : preprocessor->skipping;
        preprocessor->conditions -= preprocessor->conditions > 0;
    } else if (!preprocessor->skipping) {
        preprocessor->has_taken_branch = !opens;
        preprocessor->skipping = opens && holds(preprocessor, word) ? 0 : preprocessor->conditions;
    } else if (is_own && !preprocessor->has_taken_branch && holds(preprocessor, word)) {
        preprocessor->skipping = 0;
    }
}

/* A job's constant is the first macro of its name. */
static void take_definition(Preprocessor *preprocessor, Token word)
{
    Macro macro = {next(word), .is_defined = token_is(word, "define")};
    Macro *listed = symbols_find(&preprocessor->macros, macro.name, CONSTANT_NAMES);
    if (listed && macro.is_defined) {
        macro.constant = listed->constant;
        listed->constant = NULL;
    }
    preprocessor->result->replaces_interp1 |= token_is(macro.name, "interp1");
    if (macro.name.kind == TOKEN_NAME)
        symbols_add(&preprocessor->macros, macro.name, MACRO_NAMES, &macro);
}

static void add_text(Preprocessor *preprocessor, const char *text)
{
    Lexemes waiting = {0};
    for (Token token = token_at(text); token.kind != TOKEN_END && !has_stopped(preprocessor);
         token = token_after(lexeme_at(token).token)) {
        if (!token_is(token, "#")) {
            if (!preprocessor->skipping && token.kind != TOKEN_SPACE && token.kind != TOKEN_NEWLINE)
                append(preprocessor, &waiting, lexeme_at(token));
            continue;
        }
        expand(preprocessor, span_of(&waiting), &preprocessor->result->lexemes);
        waiting.count = 0;
        const Token word = next(token);
        if (token_in(word, " if ifdef ifndef elif else endif "))
            take_condition(preprocessor, word);
        else if (token_in(word, " define undef ") && !preprocessor->skipping)
            take_definition(preprocessor, word);
        while (!ends_line(token))
            token = next(token);
    }
    expand(preprocessor, span_of(&waiting), &preprocessor->result->lexemes);
    free(waiting.list);
}

int preprocess(const char *prelude, const char *code, const Cost *cost, Preprocessed *result,
               starling_error *error)
{
    Preprocessor preprocessor = {result, .macros = {sizeof(Macro)}};
    for (const Constant *c = cost->constants; c < cost->constants + cost->constant_count; c++)
        symbols_add(&preprocessor.macros, token_at(c->name), CONSTANT_NAMES,
                    &(Macro){.constant = c});
    add_text(&preprocessor, prelude);
    add_text(&preprocessor, code);
    symbols_free(&preprocessor.macros);
    return preprocessor.failed || preprocessor.macros.failed ? NO_MEMORY(error) : 0;
}

void preprocessed_free(Preprocessed *preprocessed)
{
    free(preprocessed->lexemes.list);
    allocations_free(&preprocessed->memory);
}
