/* Rewrites a cost file token by token, as cost_file.h describes, and finds the columns that it
 * uses. */
#include "compile/cost_file/cost_file.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/number.h"
#include "base/unicode.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_CODE = 16 << 20, DEEPEST_INCLUDE = 32 };

static const char CPLUSPLUS_WORDS[] =
    " and and_eq bitand bitor catch class compl concept const_cast constexpr decltype delete "
    "explicit export friend mutable namespace new noexcept not not_eq nullptr operator or or_eq "
    "private protected public requires template this throw try typeid typename using virtual xor "
    "xor_eq ";
static const char C_WORDS[] =
    " auto bool break case char const continue default defined do double else enum extern false "
    "float for goto if inline int long register restrict return short signed sizeof static struct "
    "switch true typedef union unsigned void volatile while real cplx Row Terms Totals DIM NAN "
    "INFINITY NULL ";
static const char REPLACEABLE_MACROS[] =
    " min max abs fmin fmax round PI M_PI M_E SHAPE linear bilinear trilinear interp1 cmake cpolar "
    "cadd csub cmul cdiv cscale conj cabs cabs2 carg cexp clog csqrt ";
static const char TYPES[] = " real cplx float double int long short unsigned char bool size_t "
                            "int8_t uint8_t int16_t uint16_t int32_t uint32_t int64_t uint64_t ";
static const char KERNEL_INDICES[] = " threadIdx blockIdx blockDim gridDim batch ";
static const char STANDARD_HEADERS[] =
    " math.h tgmath.h float.h limits.h stdbool.h stddef.h stdint.h stdio.h stdlib.h "
    "starling/cost.h cmath cfloat cstdint cstdio cuda_runtime.h device_launch_parameters.h ";

/* A file being read. */
typedef struct SourceFile {
    CostFile *file;
    const char *path, *text;
    const struct SourceFile *includer;
    int nesting;
    starling_error *error;
} SourceFile;

static int add_file(SourceFile source);
static int add_tokens(const SourceFile *source);

static int line_of(const SourceFile *source, const char *at)
{
    int line = 1;
    for (const char *c = source->text; (c = memchr(c, '\n', (size_t)(at - c))); c++)
        line++;
    return line;
}

static void add_line_directive(const SourceFile *source, const char *at)
{
    text_format(source->file->code, "\n#line %d \"", line_of(source, at));
    for (const unsigned char *c = (const unsigned char *)source->path; *c; c++) {
        bool is_plain = *c >= ' ' && !strchr("\"\\?", *c);
        text_format(source->file->code, is_plain ? "%c" : "\\%03o", *c);
    }
    text_add(source->file->code, "\"\n");
}

static bool was_read(const SourceFile *source, const char *path)
{
    if (path_is_among(&source->file->once, path))
        return true;
    for (; source; source = source->includer)
        if (path_same_file(source->path, path))
            return true;
    return false;
}

/* A file that is absent is left to the compiler, since the line may be under an #if. */
static int include_file(const SourceFile *source, Token name, bool *handled)
{
    char *folder = path_folder(source->path), *relative = strndup(name.start, name.length);
    char *path = folder && relative ? path_join(folder, relative) : NULL;
    int status = path ? 0 : NO_MEMORY(source->error);
    *handled = path && access(path, F_OK) == 0;
    if (*handled && !was_read(source, path)) {
        status = add_file(
            (SourceFile){source->file, path, NULL, source, source->nesting + 1, source->error});
        add_line_directive(source, name.start);
    }
    free(path);
    free(relative);
    free(folder);
    return status;
}

static int include_random(const SourceFile *source, Token name)
{
    if (source->file->has_random)
        return 0;
    source->file->has_random = true;
    TRY(add_tokens(&(SourceFile){source->file, "starling/random.h", embedded_find("random.h")->text,
                                 source, source->nesting + 1, source->error}));
    add_line_directive(source, name.start);
    return 0;
}

/* Sets `*token` to the end of the line if the directive that starts there has been dealt with. */
static int take_directive(const SourceFile *source, Token *token)
{
    Token word = token_next_code(*token, true), argument = token_next_code(word, true);
    bool handled = false;
    if (token_is(word, "pragma") && token_is(argument, "once")) {
        text_add_bytes(&source->file->once, source->path, strlen(source->path) + 1);
        handled = true;
    } else if (token_is(word, "include") && strchr("<\"", *argument.start) && *argument.start) {
        Token name = {TOKEN_NAME, argument.start + 1, strcspn(argument.start + 1, ">\"\n")};
        const bool is_random = token_is(name, "starling/random.h");
        handled = is_random || token_in(name, STANDARD_HEADERS);
        if (is_random)
            TRY(include_random(source, name));
        if (!handled && argument.kind == TOKEN_QUOTED)
            TRY(include_file(source, name, &handled));
        if (!handled && source->file->includes)
            text_format(source->file->includes,
                        "#if __has_include(<%.*s>)\n#include <%.*s>\n#endif\n", (int)name.length,
                        name.start, (int)name.length, name.start);
    }
    if (handled)
        *token = argument.kind == TOKEN_SYMBOL ? token_at(strchrnul(argument.start, '\n'))
                                               : token_after(argument);
    return 0;
}

/* Where the file-scope declaration, function or directive that starts at `token` ends. */
static const char *declaration_end(Token token, bool *mentions_double)
{
    bool is_directive = token_is(token, "#");
    *mentions_double = false;
    for (int depth = 0; token.kind != TOKEN_END; token = token_after(token)) {
        *mentions_double |= token_is(token, "double");
        depth += token_is(token, "{") - token_is(token, "}");
        if (is_directive ? token.kind == TOKEN_NEWLINE : depth <= 0 && token_in(token, " ; } "))
            break;
    }
    return token.start + token.length;
}

static bool should_be_float(Token number)
{
    bool is_hexadecimal = number.length > 1 && strchr("xX", number.start[1]);
    const char *marks = is_hexadecimal ? "pP" : ".eE";
    while (*marks && !memchr(number.start, *marks, number.length))
        marks++;
    if (!*marks)
        return false;
    char *end = NULL;
    double value = number_parse(number.start, &end);
    return end == number.start + number.length &&
           (value == 0 || (value >= FLT_MIN && value <= FLT_MAX));
}

/* A column whose name C reserves is written with an underscore after it. Unless the member
 * `is_of_row`, it may belong to any struct, so its spelling says nothing. */
static int use_member(const SourceFile *source, Token member, bool is_of_row)
{
    Fields *fields = source->file->fields;
    if (!fields->rows || member.kind != TOKEN_NAME || member.length >= LONGEST_NAME)
        return 0;
    char name[LONGEST_NAME + 1], bare[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%.*s%s", (int)member.length, member.start,
             token_in(member, CPLUSPLUS_WORDS) ? "_" : "");
    snprintf(bare, sizeof bare, "%.*s", (int)strlen(name) - 1, name);
    int column = dataset_find(fields->rows, name);
    if (column >= 0 && strlen(name) > member.length && dataset_find(fields->rows, bare) >= 0)
        return BAD_INPUT(source->error,
                         "%s:%d: the columns %s and %s would be one field, because C++ reserves "
                         "%s. Rename one of them",
                         source->path, line_of(source, member.start), bare, name, bare);
    if (column < 0 && name[strlen(bare)] == '_' && cost_file_reserves(bare))
        column = dataset_find(fields->rows, bare);
    const Field *field = NULL;
    if (column < 0)
        return 0;
    TRY(fields_use(fields, column, name, &field, source->error));
    if (is_of_row && fields_check_spelling(fields, column, name, source->error))
        return error_prefix(source->error, "%s:%d: ", source->path, line_of(source, member.start));
    return 0;
}

/* If `token` is the type Row, adds the name that it declares to the file's `rows`. */
static void note_row_name(CostFile *file, Token token)
{
    if (!token_is(token, "Row"))
        return;
    do
        token = token_next_code(token, false);
    while (token_in(token, " * const restrict __restrict__ "));
    if (token.kind == TOKEN_NAME && !token_in(token, text_string(&file->rows)))
        text_format(&file->rows, "%.*s ", (int)token.length, token.start);
}

/* A macro that pastes tokens could name any column. */
static int use_every_column(const SourceFile *source)
{
    const Dataset *rows = source->file->fields->rows;
    for (int i = 0; rows && i < dataset_column_count(rows); i++) {
        const char *name = dataset_column(rows, i)->name;
        if (!cost_file_reserves(name) && column_has_numbers(dataset_column(rows, i)))
            TRY(use_member(source, token_at(name), false));
    }
    return 0;
}

/* Whether `name` is a parameter of the macro that `declaration` defines. */
static bool is_parameter(Token declaration, Token name)
{
    Token macro = token_next_code(token_next_code(declaration, true), true);
    if (!token_is(declaration, "#") || macro.start[macro.length] != '(')
        return false;
    for (Token token = token_after(macro); token.start < name.start && !token_is(token, ")");
         token = token_after(token))
        if (token_equals(token, name))
            return true;
    return false;
}

/* For a macro that takes a field's name: any column that is a whole argument may be meant. */
static int use_named_columns(const SourceFile *source)
{
    for (Token token = token_at(source->text); token.kind != TOKEN_END;
         token = token_after(token)) {
        Token argument = token_next_code(token, false);
        if (token_in(token, " ( , ") && token_in(token_next_code(argument, false), " , ) "))
            TRY(use_member(source, argument, false));
    }
    return 0;
}

/* Records the function that the declaration at `token` defines. If that, or a macro that it
 * defines, has the name of a macro of cost.h, undefines ours first. */
static void undefine_replaced_macro(const SourceFile *source, Token token, const char *end)
{
    const char *start = token.start;
    Token name = {TOKEN_END, start, 0};
    if (token_is(token, "#")) {
        token = token_next_code(token, true);
        if (token_is(token, "define"))
            name = token_next_code(token, true);
    } else {
        for (; token.start < end && !token_in(token, " = { ");
             token = token_next_code(token, false)) {
            if (token.kind == TOKEN_NAME && token_is(token_next_code(token, false), "(")) {
                name = token;
                text_format(&source->file->functions, "%.*s ", (int)name.length, name.start);
            }
        }
    }
    source->file->has_own_var |= token_is(name, "VAR");
    if (name.kind == TOKEN_NAME && token_in(name, REPLACEABLE_MACROS)) {
        text_format(source->file->code, "\n#undef %.*s", (int)name.length, name.start);
        add_line_directive(source, start);
    }
}

/* Writes TABLE_PREFIX if `name` means a table. `before` is the token before it, spaces aside. */
static int prefix_table_name(const SourceFile *source, Token before, Token name)
{
    if (!cost_find_table(source->file->cost, name.start, name.length) ||
        token_in(before, " -> . ") || token_is(token_next_code(name, false), "("))
        return 0;
    if (token_is(before, "*")) {
        const char *end = before.start, *start = NULL;
        while (end > source->text && end[-1] == ' ')
            end--;
        for (start = end;
             start > source->text && (isalnum((unsigned char)start[-1]) || start[-1] == '_');)
            start--;
        before = (Token){TOKEN_NAME, start, (size_t)(end - start)};
    }
    if (before.length && token_in(before, TYPES))
        return BAD_INPUT(source->error,
                         "%s:%d: \"%.*s\" is a table, so it cannot be declared again", source->path,
                         line_of(source, name.start), (int)name.length, name.start);
    text_add(source->file->code, TABLE_PREFIX);
    return 0;
}

static int add_tokens(const SourceFile *source)
{
    Text *code = source->file->code;
    const char *end = source->text;
    bool keeps_double = false;
    Token declaration = token_at(end), before = {TOKEN_END, end, 0};
    if (!source->file->rows.length)
        text_add(&source->file->rows, " row ");
    TRY(text_status(&source->file->rows, source->error));
    add_line_directive(source, source->text);
    for (Token token = token_at(end); token.kind != TOKEN_END; token = token_after(token)) {
        if (token.start >= end && token.kind != TOKEN_SPACE && token.kind != TOKEN_NEWLINE) {
            end = declaration_end(token, &keeps_double);
            undefine_replaced_macro(source, token, end);
            const char *fault = NULL;
            declaration = token;
            variable_names_check_point(source->file, (Declaration){token, end});
            if (subscripts_check(source->file->cost, token, end, &fault, source->error))
                return error_prefix(source->error, "%s:%d: ", source->path, line_of(source, fault));
        }
        if (token_is(token, "/*"))
            return BAD_INPUT(source->error, "%s: a /* comment is never closed", source->path);
        if (token_is(token, "#"))
            TRY(take_directive(source, &token));
        if (token_is(token, "##"))
            TRY(use_every_column(source));
        if (token_in(token, " -> . ") && is_parameter(declaration, token_next_code(token, false)))
            TRY(use_named_columns(source));
        else if (token_in(token, " -> . ") &&
                 !(source->file->includes && token_in(before, KERNEL_INDICES)))
            TRY(use_member(source, token_next_code(token, false),
                           token_in(before, source->file->rows.data)));
        bool is_variable = false;
        if (variable_names_replace(source->file, (Declaration){declaration, end}, &token,
                                   &is_variable, source->error))
            return error_prefix(source->error, "%s:%d: ", source->path,
                                line_of(source, token.start));
        if (is_variable) {
            before = token;
            continue;
        }
        note_row_name(source->file, token);
        source->file->mentions_of_prepare += token_is(token, "prepare");
        TRY(prefix_table_name(source, before, token));
        before = token.kind == TOKEN_SPACE || token.kind == TOKEN_NEWLINE ? before : token;
        text_add_bytes(code, token.start, token.length);
        if (source->file->includes)
            continue;
        if (token.kind == TOKEN_NAME && token_in(token, CPLUSPLUS_WORDS))
            text_add(code, "_");
        if (token.kind == TOKEN_NUMBER && source->file->precision == FLOAT32 && !keeps_double &&
            should_be_float(token))
            text_add(code, "f");
    }
    text_add(code, "\n");
    TRY(text_status(&source->file->functions, source->error));
    TRY(text_status(&source->file->rows, source->error));
    TRY(text_status(&source->file->takers, source->error));
    TRY(text_status(&source->file->once, source->error));
    return text_status(code, source->error);
}

void cost_file_record(CostFile *file, const char *path, const Text *content)
{
    const uint64_t hash = hash_bytes(0, content->data, content->length);
    text_add_bytes(file->paths, path, strlen(path) + 1);
    text_add_bytes(file->hashes, &hash, sizeof hash);
}

static int add_file(SourceFile source)
{
    if (source.nesting > DEEPEST_INCLUDE || source.file->code->length > LARGEST_CODE)
        return BAD_INPUT(source.error, "%s: includes are nested more than %d deep or exceed %s",
                         source.path, DEEPEST_INCLUDE, number_bytes(LARGEST_CODE).text);
    Text content = {0};
    const Cost *cost = source.file->cost;
    const bool is_given = cost->source && source.path == cost->file;
    if (is_given)
        text_add(&content, cost->source);
    int status = is_given ? text_status(&content, source.error)
                          : file_read(source.path, LARGEST_CODE, &content, source.error);
    cost_file_record(source.file, source.path, &content);
    if (!status)
        status = unicode_normalise(&content, source.path, source.error);
    for (size_t i = 0; !status && i < content.length; i++)
        if (content.data[i] == '\r' && content.data[i + 1] != '\n')
            content.data[i] = '\n';
    source.text = text_string(&content);
    if (!status)
        status = add_tokens(&source);
    text_free(&content);
    return status;
}

int cost_file_add(CostFile *file, const char *path, starling_error *error)
{
    text_add(&file->functions, " ");
    return add_file((SourceFile){.file = file, .path = path, .error = error});
}

int cost_file_add_text(CostFile *file, const char *name, const char *text, starling_error *error)
{
    text_add(&file->functions, " ");
    return add_tokens(&(SourceFile){.file = file, .path = name, .text = text, .error = error});
}

bool cost_file_defines(const CostFile *file, const char *function)
{
    return token_in(token_at(function), file->functions.data);
}

void cost_file_free(CostFile *file)
{
    text_free(&file->functions);
    text_free(&file->once);
    text_free(&file->rows);
    text_free(&file->takers);
}

bool cost_file_reserves(const char *name)
{
    return token_in(token_at(name), C_WORDS) || token_in(token_at(name), CPLUSPLUS_WORDS);
}
