/* C's types, and the names in scope. */
#include "compile/tracer/interpreter.h"

#include "base/number.h"

static const char QUALIFIERS[] = " const static inline restrict volatile register extern typedef "
                                 "__restrict __restrict__ __inline__ ";
static const char ATTRIBUTES[] = " __attribute__ _Alignas ";
static const char SCALAR_WORDS[] = " int double float long unsigned char short signed _Bool void ";

static const int64_t MOST_CELLS = INT64_C(1) << 52;

void types_start(Tracer *tracer, Precision precision)
{
    for (int i = 0; i < SCALARS; i++)
        tracer->scalars[i] = (CType){C_SCALAR, (Scalar)i, .cells = 1, .bytes = SCALAR_BYTES[i],
                                     .alignment = SCALAR_BYTES[i]};
    tracer->nothing = (CType){C_VOID, .alignment = 1};
    tracer->real = &tracer->scalars[precision == FLOAT32 ? SCALAR_FLOAT : SCALAR_DOUBLE];
}

static CType *new_type(Tracer *tracer, CType type)
{
    return memcpy(tracer_allocate(tracer, sizeof type), &type, sizeof type);
}

CType *pointer_to(Tracer *tracer, CType *type)
{
    if (!type->pointer)
        type->pointer = new_type(
            tracer, (CType){C_POINTER, .target = type, .cells = 1, .bytes = 8, .alignment = 8});
    return type->pointer;
}

CType *array_of(Tracer *tracer, CType *type, int64_t length)
{
    if (length < 0 || length > MOST_CELLS / larger(type->cells, 1))
        tracer_stop(tracer, "an array is too large to trace");
    return new_type(tracer, (CType){C_ARRAY, .target = type, .length = length,
                                    .cells = length * type->cells, .bytes = length * type->bytes,
                                    .alignment = type->alignment});
}

static const CName *find_in(const Tracer *tracer, const Symbols *symbols, Token name)
{
    const CName *local = symbols_find(symbols, name, tracer->frame.depth);
    return local ? local : symbols_find(symbols, name, 0);
}

const CName *find_name(const Tracer *tracer, Token name)
{
    return find_in(tracer, &tracer->names, name);
}

void declare_name(Tracer *tracer, Token name, CName meaning)
{
    symbols_add(&tracer->names, name, tracer->frame.depth, &meaning);
    tracer_need(tracer, !tracer->names.failed);
}

bool is_at_type(const Tracer *tracer, int ahead)
{
    const Token token = token_ahead(tracer, ahead);
    if (token.kind != TOKEN_NAME)
        return false;
    const CName *name = find_name(tracer, token);
    return name ? name->is_type
                : token_in(token, SCALAR_WORDS) || token_in(token, QUALIFIERS) ||
                      token_in(token, ATTRIBUTES) || token_in(token, " struct enum union ");
}

/* Returns whether one of them was `typedef`. */
static bool skip_qualifiers(Tracer *tracer)
{
    bool is_typedef = false;
    for (Token token; (token = token_ahead(tracer, 0)).kind == TOKEN_NAME;) {
        const bool is_attribute = *token.start == '_' && token_in(token, ATTRIBUTES);
        if (!is_attribute && !token_in(token, QUALIFIERS))
            break;
        is_typedef |= is_at(tracer, "typedef");
        tracer->at++;
        if (is_attribute && accept(tracer, "("))
            skip_brackets(tracer);
    }
    return is_typedef;
}

static CType *read_enum(Tracer *tracer)
{
    tracer->at += token_ahead(tracer, 0).kind == TOKEN_NAME;
    const bool has_list = accept(tracer, "{");
    for (int64_t value = 0; has_list && !accept(tracer, "}"); value++, accept(tracer, ",")) {
        const Token name = token_ahead(tracer, 0);
        if (name.kind != TOKEN_NAME)
            tracer_refuse(tracer);
        tracer->at++;
        value = accept(tracer, "=") ? run_constant(tracer) : value;
        const int node = tape_integer(tracer->tape, SCALAR_INT, value);
        declare_name(tracer, name, (CName){.value = number_value(tracer, SCALAR_INT, node)});
    }
    return &tracer->scalars[SCALAR_INT];
}

static void read_members(Tracer *tracer, CType *whole)
{
    tracer_descend(tracer);
    for (CMember **link = &whole->members; !accept(tracer, "}"); expect(tracer, ";")) {
        CType *common = read_specifiers(tracer, &(bool){0});
        do {
            CMember *member = *link = tracer_allocate(tracer, sizeof *member);
            const CType *type = member->type = read_declarator(tracer, common, &member->name);
            member->offset = whole->cells;
            whole->cells += type->cells;
            whole->bytes = round_up(whole->bytes, type->alignment) + type->bytes;
            whole->alignment = larger(whole->alignment, type->alignment);
            if (whole->cells > MOST_CELLS || !member->name.length || type == whole)
                tracer_refuse(tracer);
            link = &member->next;
        } while (accept(tracer, ","));
    }
    whole->bytes = round_up(whole->bytes, whole->alignment);
    tracer->nesting--;
}

static CType *read_struct(Tracer *tracer)
{
    const Token tag = token_ahead(tracer, 0);
    const bool has_tag = tag.kind == TOKEN_NAME;
    tracer->at += has_tag;
    const CName *known = has_tag ? find_in(tracer, &tracer->tags, tag) : NULL;
    const bool has_members = accept(tracer, "{");
    CType *type = known ? known->value.type : NULL;
    if (!type || (has_members && type->members)) {
        type = new_type(tracer, (CType){C_STRUCT, .alignment = 1});
        if (has_tag)
            symbols_add(&tracer->tags, tag, tracer->frame.depth, &(CName){.value = {.type = type}});
        tracer_need(tracer, !tracer->tags.failed);
    }
    if (has_members)
        read_members(tracer, type);
    return type;
}

static CType *read_scalar(Tracer *tracer)
{
    Scalar scalar = SCALAR_INT;
    bool is_unsigned = false;
    if (accept(tracer, "void"))
        return &tracer->nothing;
    if (!token_in(token_ahead(tracer, 0), SCALAR_WORDS))
        tracer_refuse(tracer);
    for (; token_in(token_ahead(tracer, 0), SCALAR_WORDS); tracer->at++) {
        is_unsigned |= is_at(tracer, "unsigned");
        scalar = is_at(tracer, "double")  ? SCALAR_DOUBLE
                 : is_at(tracer, "float") ? SCALAR_FLOAT
                 : is_at(tracer, "long")  ? SCALAR_LONG
                 : is_at(tracer, "short") ? SCALAR_INT16
                 : is_at(tracer, "char")  ? SCALAR_INT8
                 : is_at(tracer, "_Bool") ? SCALAR_BOOL
                                          : scalar;
    }
    return &tracer->scalars[scalar + (is_unsigned && !scalar_is_floating(scalar))];
}

CType *read_specifiers(Tracer *tracer, bool *is_typedef)
{
    *is_typedef = skip_qualifiers(tracer);
    const CName *name = find_name(tracer, token_ahead(tracer, 0));
    const bool is_named = name && name->is_type;
    tracer->at += is_named;
    CType *type = is_named                   ? name->value.type
                  : accept(tracer, "struct") ? read_struct(tracer)
                  : accept(tracer, "enum")   ? read_enum(tracer)
                                             : read_scalar(tracer);
    *is_typedef |= skip_qualifiers(tracer);
    return type;
}

/* The length of an array that is not reached may not be known, and does not matter. */
static CType *read_suffixes(Tracer *tracer, CType *type)
{
    if (accept(tracer, "(")) {
        type = new_type(
            tracer, (CType){C_FUNCTION, .target = type, .alignment = 1, .parameters = tracer->at});
        skip_brackets(tracer);
    } else if (accept(tracer, "[")) {
        tracer_descend(tracer);
        skip_qualifiers(tracer);
        const int64_t length = is_at(tracer, "]") ? 0 : run_constant(tracer);
        expect(tracer, "]");
        type = array_of(tracer, read_suffixes(tracer, type), length);
        tracer->nesting--;
    }
    return type;
}

CType *read_declarator(Tracer *tracer, CType *type, Token *name)
{
    for (; accept(tracer, "*"); skip_qualifiers(tracer))
        type = pointer_to(tracer, type);
    if (!is_at(tracer, "(") || !token_is(token_ahead(tracer, 1), "*")) {
        if (token_ahead(tracer, 0).kind == TOKEN_NAME)
            *name = (tracer->at++)->token;
        return read_suffixes(tracer, type);
    }
    /* What follows the brackets applies first. */
    const Lexeme *inner = ++tracer->at;
    skip_brackets(tracer);
    type = read_suffixes(tracer, type);
    const Lexeme *end = tracer->at;
    tracer->at = inner;
    tracer_descend(tracer);
    type = read_declarator(tracer, type, name);
    tracer->nesting--;
    tracer->at = end;
    return type;
}

CType *read_type(Tracer *tracer, Token *name)
{
    return read_declarator(tracer, read_specifiers(tracer, &(bool){0}), name);
}

CType *part_at(Tracer *tracer, CType *whole, int64_t *offset)
{
    if (whole->kind == C_ARRAY && whole->target->cells) {
        *offset %= whole->target->cells;
        return whole->target;
    }
    for (const CMember *member = whole->members; member; member = member->next) {
        if (*offset < member->offset + member->type->cells) {
            *offset -= member->offset;
            return member->type;
        }
    }
    tracer_refuse(tracer);
}

CType *cell_type(Tracer *tracer, CType *whole, int64_t offset)
{
    while (whole->kind == C_ARRAY || whole->kind == C_STRUCT)
        whole = part_at(tracer, whole, &offset);
    return whole;
}

const CMember *read_member(Tracer *tracer, const CType *whole)
{
    const CMember *member = whole->members;
    while (member && !token_equals(member->name, token_ahead(tracer, 0)))
        member = member->next;
    if (!member)
        tracer_refuse(tracer);
    tracer->at++;
    return member;
}
