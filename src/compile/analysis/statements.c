/* Parses C's declarations and statements, as far as they give names their types. */
#include "compile/analysis/parser.h"

#include "base/list.h"

#include <stdlib.h>

static const char QUALIFIERS[] = " const constexpr volatile restrict __restrict __restrict__ "
                                 "static extern inline register typedef auto "
                                 "__inline__ __forceinline__ __noinline__ __device__ __host__ "
                                 "__global__ __shared__ __constant__ "
                                 "STARLING_USER_INLINE ";
static const char ATTRIBUTES[] = " __attribute__ _Alignas alignas __align__ __launch_bounds__ ";
static const char INTEGER_WORDS[] = " char short int long signed unsigned bool _Bool ";

/* What comes before the names in a declaration. */
typedef struct Specifiers {
    Type type;
    bool is_const, is_typedef, is_auto;
} Specifiers;

static void parse_statement(CParser *parser);
static void parse_declaration(CParser *parser, int members);

CParser c_parser_on(const Lexemes *lexemes)
{
    static const Lexeme NONE;
    const Lexeme *first = lexemes->count ? lexemes->list : &NONE;
    return (CParser){first, first + lexemes->count, .names = {sizeof(Declared)},
                     .members = {sizeof(Declared)}};
}

void c_parser_free(CParser *parser)
{
    symbols_free(&parser->names);
    symbols_free(&parser->members);
    free(parser->operations);
    free(parser->member_list);
}

static const Declared *find_type(const CParser *parser, Token name)
{
    const Declared *declared = symbols_find(&parser->names, name, ORDINARY_NAMES);
    return declared && declared->is_type ? declared : NULL;
}

bool starts_type(const CParser *parser, int ahead)
{
    const Token token = peek(parser, ahead);
    return token.kind == TOKEN_NAME &&
           (token_in(token, QUALIFIERS) || token_in(token, ATTRIBUTES) ||
            token_in(token, INTEGER_WORDS) ||
            token_in(token, " void float double struct union enum ") || find_type(parser, token));
}

static void parse_enumerators(CParser *parser, Type type)
{
    Operand next = {type, .is_known = true};
    for (const Lexeme *item = NULL; has_more(parser, &item); next.number++, take(parser, ",")) {
        const Token name = peek(parser, 0);
        parser->at++;
        if (take(parser, "=")) {
            const Operand given = parse_constant(parser, NULL);
            next = (Operand){type, given.is_known, .number = given.number};
        }
        symbols_add(&parser->names, name, ORDINARY_NAMES, &(Declared){.operand = next});
    }
}

/* Parses a struct, union or enum, after that word. */
static Type parse_tagged(CParser *parser, bool is_enum)
{
    const Token tag = peek(parser, 0);
    const bool has_tag = tag.kind == TOKEN_NAME;
    parser->at += has_tag;
    Type type = {is_enum ? TYPE_INTEGER : TYPE_STRUCT, .bits = 32};
    if (!take(parser, "{")) {
        const Declared *declared = symbols_find(&parser->names, tag, STRUCT_TAGS);
        return declared ? declared->operand.type : type;
    }
    if (is_enum) {
        parse_enumerators(parser, type);
        return type;
    }
    type.members = ++parser->struct_count;
    type.first_member = (int)parser->member_count;
    descend(parser);
    for (const Lexeme *item = NULL; has_more(parser, &item);)
        parse_declaration(parser, type.members);
    type.end_member = (int)parser->member_count;
    parser->depth--;
    if (has_tag)
        symbols_add(&parser->names, tag, STRUCT_TAGS, &(Declared){.operand = {.type = type}});
    return type;
}

static void add_integer_word(Type *type, Token word)
{
    if (type->kind == TYPE_REAL)
        return;
    type->kind = TYPE_INTEGER;
    type->is_unsigned |= token_is(word, "unsigned");
    type->bits = token_is(word, "long")                ? 64
                 : token_is(word, "short")             ? 16
                 : token_in(word, " char bool _Bool ") ? 8
                 : type->bits                          ? type->bits
                                                       : 32;
}

static Specifiers parse_specifiers(CParser *parser)
{
    Specifiers specifiers = {0};
    while (starts_type(parser, 0)) {
        const Token word = peek(parser, 0);
        const Declared *named = find_type(parser, word);
        if (named && specifiers.type.kind != TYPE_UNKNOWN)
            break;
        parser->at++;
        specifiers.is_const |= token_in(word, " const constexpr ");
        specifiers.is_typedef |= token_is(word, "typedef");
        specifiers.is_auto |= token_is(word, "auto");
        if (named)
            specifiers.type = named->operand.type;
        else if (token_in(word, " float double "))
            specifiers.type.kind = TYPE_REAL;
        else if (token_in(word, INTEGER_WORDS))
            add_integer_word(&specifiers.type, word);
        else if (token_in(word, " struct union enum "))
            specifiers.type = parse_tagged(parser, token_is(word, "enum"));
        else if (token_in(word, ATTRIBUTES) && take(parser, "("))
            parse_constant(parser, ")");
    }
    return specifiers;
}

static Token parse_declarator(CParser *parser, Declared *declared);

/* Declares the parameters of a function, after its opening bracket, and marks those that are real.
 */
static void parse_parameters(CParser *parser, Declared *function)
{
    for (int i = 0; i == 0 || take(parser, ","); i++) {
        Declared parameter = {.operand = {.type = parse_specifiers(parser).type}};
        if (!parameter.operand.type.kind && peek(parser, 0).kind == TOKEN_NAME &&
            !token_in(peek(parser, 1), " , ) "))
            parser->at++; /* the name of a type that is not known here */
        symbols_add(&parser->names, parse_declarator(parser, &parameter), ORDINARY_NAMES,
                    &parameter);
        if (i < 64 && is_real(parameter.operand.type))
            function->real_parameters |= UINT64_C(1) << i;
        if (i < 64 && is_integer(parameter.operand.type))
            function->integer_parameters |= UINT64_C(1) << i;
    }
    parse_until(parser, ")");
}

/* Parses the lengths in brackets after a name. Each is of an array within those before it. */
static void parse_axes(CParser *parser, Type *type)
{
    for (const int inner = type->depth; take(parser, "["); type->depth++) {
        const int length = parse_length(parser, "]");
        for (int i = MOST_AXES - 1; i >= inner; i--)
            type->lengths[i] = i > inner ? type->lengths[i - 1] : length;
    }
}

/* Completes `declared`, which has its specifiers' type, and returns its name, which may be empty. A
 * function's parameters are left declared. */
static Token parse_declarator(CParser *parser, Declared *declared)
{
    Token name = {TOKEN_END, "", 0};
    descend(parser);
    while (token_in(peek(parser, 0), " * & ") || token_in(peek(parser, 0), QUALIFIERS))
        declared->operand.type.depth += token_is((parser->at++)->token, "*");
    if (peek(parser, 0).kind == TOKEN_NAME) {
        name = (parser->at++)->token;
    } else if (take(parser, "(")) {
        name = parse_declarator(parser, declared);
        parse_until(parser, ")");
    }
    parse_axes(parser, &declared->operand.type);
    if (take(parser, "(")) {
        declared->is_function = true;
        parse_parameters(parser, declared);
    }
    parser->depth--;
    return name;
}

Type parse_type_name(CParser *parser)
{
    Declared declared = {.operand = {.type = parse_specifiers(parser).type}};
    parse_declarator(parser, &declared);
    return declared.operand.type;
}

/* Parses a variable's initial value, and keeps what stays true of it. */
static void initialize(CParser *parser, Specifiers specifiers, Operand *variable)
{
    const Operand value = parse_initializer(parser, variable->type);
    if (specifiers.is_auto && !variable->type.kind) {
        variable->type = value.type;
        operand_doubt(parser, value);
    }
    variable->is_data = value.is_data;
    variable->sources = value.sources;
    variable->is_known = specifiers.is_const && is_integer(variable->type) && value.is_known;
    variable->number = variable->is_known ? value.number : 0;
}

/* The prelude marks the columns and tables by this word after their names. */
static const char DATA_MARK[] = "STARLING_DATA";

/* Gives a struct's `member` its place after the others. */
static void list_member(CParser *parser, int space, Declared *member)
{
    if (!list_reserve(&parser->member_list, &parser->member_capacity, parser->member_count + 1,
                      sizeof(Member))) {
        parser->failed = true;
        return;
    }
    member->place = (int)parser->member_count;
    parser->member_list[parser->member_count++] = (Member){member->operand.type, space};
}

/* Parses a declaration or a function. `members` is the space of the struct that it is in, or 0. */
static void parse_declaration(CParser *parser, int members)
{
    const Specifiers specifiers = parse_specifiers(parser);
    do {
        const int64_t scope = parser->names.count;
        Declared declared = {{.type = specifiers.type}, .is_type = specifiers.is_typedef};
        const Token name = parse_declarator(parser, &declared);
        const bool has_body = declared.is_function && token_is(peek(parser, 0), "{");
        declared.operand.is_data = take(parser, DATA_MARK);
        declared.operand.sources = declared.operand.is_data ? data_bit(parser->data_count++) : 0;
        if (has_body) {
            parser->returned = declared.operand.type;
            parse_statement(parser);
        } else if (members && take(parser, ":")) {
            parse_constant(parser, NULL);
        } else if (take(parser, "=") || take(parser, ":")) {
            initialize(parser, specifiers, &declared.operand);
        }
        symbols_truncate(&parser->names, scope);
        if (members && !has_body)
            list_member(parser, members, &declared);
        symbols_add(members ? &parser->members : &parser->names, name, members, &declared);
        if (has_body)
            return;
    } while (take(parser, ","));
    take(parser, ";");
}

/* Parses the condition of the statement that `word` starts, up to and including `closer`. */
static void parse_test(CParser *parser, Token word, const char *closer)
{
    parser->is_loop_limit = token_in(word, " for while ");
    const Operand value = parse_until(parser, closer);
    parser->is_loop_limit = false;
    (token_is(word, "switch") ? operand_keep_integer : operand_test)(parser, value);
}

static void parse_for(CParser *parser)
{
    take(parser, "(");
    parse_statement(parser);
    parse_test(parser, token_at("for"), ";");
    parse_until(parser, ")");
    parse_statement(parser);
}

/* A chain of `else if` does not nest. */
static void parse_conditional(CParser *parser)
{
    bool has_else = false;
    do {
        const Token word = parser->at[-1].token;
        take(parser, "(");
        parse_test(parser, word, ")");
        parse_statement(parser);
    } while ((has_else = take(parser, "else")) && take(parser, "if"));
    if (has_else)
        parse_statement(parser);
}

static void parse_statement(CParser *parser)
{
    const int64_t scope = parser->names.count;
    descend(parser);
    if (take(parser, "{")) {
        for (const Lexeme *item = NULL; has_more(parser, &item);)
            parse_statement(parser);
        symbols_truncate(&parser->names, scope);
    } else if (take(parser, "for")) {
        parse_for(parser);
        symbols_truncate(&parser->names, scope);
    } else if (take(parser, "if") || take(parser, "while") || take(parser, "switch")) {
        parse_conditional(parser);
    } else if (take(parser, "do")) {
        parse_statement(parser);
    } else if (take(parser, "return")) {
        const Operand value = parse_until(parser, ";");
        operand_convert(parser, value, parser->returned);
        operand_escape(parser, value);
    } else if (take(parser, "case") || token_is(peek(parser, 1), ":")) {
        parse_constant(parser, ":");
    } else if (starts_type(parser, 0)) {
        parse_declaration(parser, 0);
    } else {
        parse_until(parser, ";");
    }
    parser->depth--;
}

void parse_file(CParser *parser)
{
    for (const Lexeme *item = NULL; parser->at < parser->end;)
        if (has_more(parser, &item))
            parse_statement(parser);
}
