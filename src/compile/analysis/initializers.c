/* Follows a list in braces through the members and elements that it fills. */
#include "compile/analysis/parser.h"

enum { MOST_LEVELS = 8 };

/* A place in a struct or an array. */
typedef struct Level {
    Type whole;
    int index; /* in the array, or in the parser's member_list */
} Level;

/* The first level is that of the braces. The others are of parts whose own braces are left out. */
typedef struct Cursor {
    Level levels[MOST_LEVELS];
    int count;
} Cursor;

static bool has_parts(Type type)
{
    return type.depth ? type.depth <= MOST_AXES && type.lengths[type.depth - 1]
                      : type.kind == TYPE_STRUCT;
}

/* Moves on to a part of the level's own, and says whether one is left. */
static bool find_part(const CParser *parser, Level *level)
{
    const Type whole = level->whole;
    if (whole.depth || !has_parts(whole))
        return !has_parts(whole) || whole.lengths[whole.depth - 1] == UNKNOWN_LENGTH ||
               level->index < whole.lengths[whole.depth - 1];
    while (level->index < whole.end_member &&
           parser->member_list[level->index].space != whole.members)
        level->index++;
    return level->index < whole.end_member;
}

static Type present_type(const CParser *parser, Cursor *cursor)
{
    Level *level = &cursor->levels[cursor->count - 1];
    Type type = level->whole;
    if (!find_part(parser, level))
        return (Type){0};
    if (!type.depth)
        return has_parts(type) ? parser->member_list[level->index].type : type;
    type.depth -= has_parts(type) || type.depth > MOST_AXES;
    return type;
}

static bool enter(Cursor *cursor, Type type)
{
    if (cursor->count == MOST_LEVELS)
        return false;
    cursor->levels[cursor->count++] = (Level){type, type.depth ? 0 : type.first_member};
    return true;
}

static void advance(const CParser *parser, Cursor *cursor)
{
    for (;; cursor->count--) {
        Level *level = &cursor->levels[cursor->count - 1];
        level->index++;
        if (find_part(parser, level) || cursor->count == 1)
            return;
    }
}

static void parse_designators(CParser *parser, Cursor *cursor)
{
    for (bool is_first = true; token_in(peek(parser, 0), " [ . "); is_first = false) {
        if (is_first)
            cursor->count = 1;
        else
            enter(cursor, present_type(parser, cursor));
        Level *level = &cursor->levels[cursor->count - 1];
        if (take(parser, "[")) {
            level->index = parse_length(parser, "]");
        } else {
            const Declared *member =
                symbols_find(&parser->members, peek(parser, 1), level->whole.members);
            parser->at += peek(parser, 1).kind == TOKEN_NAME ? 2 : 1;
            level->index = member ? member->place : level->whole.end_member;
        }
    }
    take(parser, "=");
}

/* Whether `value` gives all of something of `type`, and not just its first part. One of unknown
 * type may be a struct or a string. */
static bool fills(Operand value, Type type)
{
    if (type.depth)
        return !has_parts(type) || (!value.type.kind && type.depth == 1 && type.bits == 8);
    return !has_parts(type) || !value.type.kind || value.type.members == type.members;
}

static Operand parse_item(CParser *parser, Cursor *cursor)
{
    if (token_is(peek(parser, 0), "{"))
        return parse_initializer(parser, present_type(parser, cursor));
    const Operand value = parse_assignment(parser);
    Type type = present_type(parser, cursor);
    while (!fills(value, type))
        type = enter(cursor, type) ? present_type(parser, cursor) : (Type){0};
    return operand_convert(parser, value, type);
}

Operand parse_initializer(CParser *parser, Type type)
{
    if (!take(parser, "{"))
        return operand_convert(parser, parse_assignment(parser), type);
    Cursor cursor = {0};
    enter(&cursor, type);
    descend(parser);
    for (const Lexeme *item = NULL; has_more(parser, &item); take(parser, ",")) {
        parse_designators(parser, &cursor);
        operand_escape(parser, parse_item(parser, &cursor));
        advance(parser, &cursor);
    }
    parser->depth--;
    return (Operand){0};
}
