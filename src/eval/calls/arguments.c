#include "eval/calls/arguments.h"

#include "base/file.h"
#include "base/number.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_SUGGESTED = 256, MOST_INDEX_DIGITS = 9 };

/* Text of the form {name} or {name[index]}. */
typedef struct Placeholder {
    size_t length; /* with the braces; 0 if the text has another form */
    const char *name;
    size_t name_length;
    int index; /* or -1 */
} Placeholder;

static Placeholder placeholder_at(const char *text)
{
    if (*text != '{')
        return (Placeholder){0};
    Placeholder found = {0, text + 1, text_name_length(text + 1), -1};
    const char *end = found.name + found.name_length;
    const size_t digits = *end == '[' ? strspn(end + 1, "0123456789") : 0;
    if (digits && digits <= MOST_INDEX_DIGITS && end[digits + 1] == ']') {
        found.index = (int)strtol(end + 1, NULL, 10);
        end += digits + 2;
    }
    found.length = found.name_length && *end == '}' ? (size_t)(end + 1 - text) : 0;
    return found;
}

static bool is_named(Placeholder placeholder, const char *name)
{
    return strncmp(name, placeholder.name, placeholder.name_length) == 0 &&
           !name[placeholder.name_length];
}

/* Gives the numbers that a placeholder stands for at `point`, and returns how many. */
static int numbers_of(const Cost *cost, Placeholder placeholder, const double *point,
                      const double **numbers)
{
    for (const Variable *v = cost->variables; v < cost->variables + cost->variable_count; v++) {
        if (!is_named(placeholder, v->name))
            continue;
        if (placeholder.index >= (v->is_vector ? v->count : 0))
            return 0;
        *numbers = point + v->offset + larger(placeholder.index, 0);
        return placeholder.index < 0 ? v->count : 1;
    }
    for (const Constant *c = cost->constants; c < cost->constants + cost->constant_count; c++) {
        *numbers = &c->value;
        if (is_named(placeholder, c->name))
            return placeholder.index < 0;
    }
    return 0;
}

/* Appends what `word` becomes. `is_used` is NULL, or gets a flag for each coordinate that it has.
 * Returns the first placeholder that stands for nothing, or that does and has a shell's $ before
 * it. */
static Placeholder write_word(const Cost *cost, const char *word, const double *point,
                              bool *is_used, Text *arguments)
{
    for (const char *c = word; *c;) {
        const Placeholder escaped = *c == '{' ? placeholder_at(c + 1) : (Placeholder){0};
        if (escaped.length && c[escaped.length + 1] == '}') {
            text_add_bytes(arguments, c + 1, escaped.length);
            c += escaped.length + 2;
            continue;
        }
        const Placeholder found = placeholder_at(c);
        const double *numbers = NULL;
        const int count = found.length ? numbers_of(cost, found, point, &numbers) : 0;
        if (found.length && (count > 0) == (c > word && c[-1] == '$'))
            return found;
        const bool is_whole_word = c == word && !c[found.length];
        for (int i = 0; i < count; i++) {
            text_add_bytes(arguments, is_whole_word ? "" : ",", i > 0);
            text_add(arguments, number_text(numbers[i] + 0.0).text);
            const uintptr_t d = ((uintptr_t)(numbers + i) - (uintptr_t)point) / sizeof *point;
            if (is_used && d < (uintptr_t)cost->dimension)
                is_used[d] = true;
        }
        text_add_bytes(arguments, c, !count);
        c += count ? found.length : 1;
    }
    return (Placeholder){0};
}

void command_line_write(const CommandLine *line, const double *point, Text *arguments)
{
    for (const CommandWord *word = line->words; word < line->words + line->count; word++) {
        if (word->is_path)
            text_add(arguments, word->text);
        else
            write_word(line->cost, word->text, point, NULL, arguments);
        text_add_bytes(arguments, "", 1);
    }
}

static int refuse_placeholder(const Cost *cost, Placeholder placeholder, starling_error *error)
{
    const int length = (int)placeholder.length;
    const char *names[MOST_SUGGESTED], *text = placeholder.name - 1;
    if (numbers_of(cost, placeholder, cost->start, &(const double *){0}))
        return BAD_INPUT(
            error,
            "$%.*s could mean two things. Write %.*s for the job's value, or ${%.*s} for a shell's",
            length, text, length, text, length, text);
    int count = 0;
    for (; count < cost->variable_count && count < MOST_SUGGESTED; count++) {
        const Variable *variable = &cost->variables[count];
        names[count] = variable->name;
        if (is_named(placeholder, variable->name) && variable->is_vector)
            return BAD_INPUT(error, "%.*s is past the end: the indices are 0 to %d", length, text,
                             variable->count - 1);
    }
    Text name = {0}, advice = {0};
    text_add_bytes(&name, placeholder.name, placeholder.name_length);
    text_suggest(&advice, text_string(&name), "The variables are", names, count);
    const int status =
        BAD_INPUT(error, "%.*s is no variable or constant. %s To keep the braces, write {%.*s}",
                  length, text, text_string(&advice), length, text);
    text_free(&name);
    text_free(&advice);
    return status;
}

static bool is_regular_file(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

/* NULL for lack of memory. */
static const char *join_in(Allocations *memory, const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    const size_t size = path ? strlen(path) + 1 : 0;
    char *kept = path ? calloc_in(memory, size, 1) : NULL;
    if (kept)
        memcpy(kept, path, size);
    free(path);
    return kept;
}

/* A bare name is looked for along PATH, and then beside the job. */
static int find_program(CommandLine *line, const char *name, Allocations *memory,
                        starling_error *error)
{
    char found[PATH_MAX];
    const bool is_on_path = !strchr(name, '/') && path_find_program(name, found) && *found == '/';
    const char *path = join_in(memory, line->folder, is_on_path ? found : name);
    if (!path)
        return NO_MEMORY(error);
    line->words[0] = (CommandWord){path, true, file_stamp(path)};
    if (!is_regular_file(path))
        return BAD_INPUT(
            error, "there is no program \"%.400s\"%s%s", name,
            strchr(name, '/') ? "" : " on the PATH or beside the job",
            strchr(name, ' ')
                ? ". No shell reads the command, so give each argument as a word of its own"
                : "");
    return access(path, X_OK) == 0 ? 0
                                   : BAD_INPUT(error,
                                               "%.400s is not executable. Use chmod +x, or put its "
                                               "interpreter first in the list",
                                               path);
}

static int add_word(CommandLine *line, const char *text, bool *is_used, Allocations *memory,
                    starling_error *error)
{
    const char *path = join_in(memory, line->folder, text);
    if (!path)
        return NO_MEMORY(error);
    const bool is_path = *text != '/' && is_regular_file(path);
    line->words[line->count++] = (CommandWord){is_path ? path : text, is_path, file_stamp(path)};
    Text written = {0};
    const Placeholder unknown =
        is_path ? (Placeholder){0}
                : write_word(line->cost, text, line->cost->start, is_used, &written);
    text_free(&written);
    return unknown.length ? refuse_placeholder(line->cost, unknown, error) : 0;
}

/* Gives a word that has a brace and then the variable's name, or NULL. */
static const char *find_misspelt(const Cost *cost, const char *name)
{
    for (const char *const *word = cost->command; *word; word++)
        for (const char *c = strchr(*word, '{'); c; c = strchr(c + 1, '{'))
            if (!placeholder_at(c).length &&
                is_named((Placeholder){0, c + 1, text_name_length(c + 1), -1}, name))
                return *word;
    return NULL;
}

static int check_unused(const Cost *cost, const bool *is_used, Text *warnings,
                        starling_error *error)
{
    for (int d = 0; d < cost->dimension; d++) {
        if (is_used[d] || cost->lower[d] == cost->upper[d])
            continue;
        const char *name = variable_at(cost, d)->name, *word = find_misspelt(cost, name);
        if (word)
            return BAD_INPUT(error,
                             "cost.command never passes %s. In \"%.200s\", write just {%s}: there "
                             "are no formats",
                             name, word, name);
        text_add(warnings, "cost.command has no {");
        variable_add_name(variable_at(cost, d), d, warnings);
        text_add(warnings, "}, so the program never sees that variable\n");
        break;
    }
    return text_status(warnings, error);
}

int command_line_open(CommandLine *line, const Cost *cost, const char *folder, Allocations *memory,
                      Text *warnings, starling_error *error)
{
    char full[PATH_MAX];
    if (!realpath(*folder ? folder : ".", full))
        return BAD_INPUT(error, "cannot find the job's folder: %s", strerror(errno));
    size_t count = 0;
    while (cost->command[count])
        count++;
    *line = (CommandLine){cost, join_in(memory, "", full),
                          calloc_in(memory, count, sizeof(CommandWord)), 1};
    bool *is_used = calloc_in(memory, (size_t)cost->dimension, sizeof *is_used);
    if (!line->folder || !line->words || !is_used)
        return NO_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        if (i ? add_word(line, cost->command[i], is_used, memory, error)
              : find_program(line, cost->command[0], memory, error))
            return error_prefix(error, "cost.command[%zu]: ", i);
    return check_unused(cost, is_used, warnings, error);
}

void command_line_warn_of_changes(const CommandLine *line, Text *warnings)
{
    for (const CommandWord *word = line->words; word < line->words + line->count; word++)
        if (word->is_path && file_stamp(word->text) != word->stamp)
            text_format(warnings,
                        "%s changed during the run, and all the calls share it. If they write it, "
                        "the costs may be mixed up: remove it, so that each call has its own\n",
                        word->text);
}
