/* Collects the distinct texts of a column. */
#include "data/labels.h"

#include "base/list.h"

static int add_text(Labels *labels, const char *text, starling_error *error)
{
    if (labels->count == INT32_MAX)
        return BAD_INPUT(error, "a column has at most %d different texts", INT32_MAX);
    const size_t bytes = strlen(text) + 1;
    char *copy = calloc_in(&labels->memory, bytes, 1);
    if (!copy || !list_reserve(&labels->texts, &labels->text_capacity, labels->count + 1,
                               sizeof *labels->texts))
        return NO_MEMORY(error);
    labels->texts[labels->count] = memcpy(copy, text, bytes);
    names_add(&labels->index, copy, labels->count++);
    return labels->index.failed ? NO_MEMORY(error) : 0;
}

int labels_add(Labels *labels, const char *text, starling_error *error)
{
    int code = *text ? names_find(&labels->index, text) : NO_LABEL;
    if (*text && code < 0) {
        code = labels->count;
        TRY(add_text(labels, text, error));
    }
    if (!list_reserve(&labels->codes, &labels->code_capacity, labels->rows + 1,
                      sizeof *labels->codes))
        return NO_MEMORY(error);
    labels->codes[labels->rows++] = code;
    return 0;
}

int labels_compare(const Labels *labels, const char *first, const char *second)
{
    if (!labels->date_form)
        return strcmp(first, second);
    const Date a = date_parse_text(first), b = date_parse_text(second);
    return a.seconds != b.seconds ? (a.seconds > b.seconds ? 1 : -1)
                                  : a.nanoseconds - b.nanoseconds;
}

static int compare_texts(const void *first, const void *second, void *labels)
{
    return labels_compare(labels, *(const char *const *)first, *(const char *const *)second);
}

int labels_sort(Labels *labels, starling_error *error)
{
    if (!labels->count)
        return 0;
    int32_t *places = calloc((size_t)labels->count, sizeof *places);
    if (!places)
        return NO_MEMORY(error);
    const char **texts = labels->texts;
    labels->date_form = date_parse_text(*texts).form;
    for (int i = 1; labels->date_form && i < labels->count; i++)
        labels->date_form =
            date_parse_text(texts[i]).form == labels->date_form ? labels->date_form : DATE_NONE;
    qsort_r((void *)texts, (size_t)labels->count, sizeof *texts, compare_texts, labels);
    for (int place = 0, first = 0; place < labels->count; place++) {
        first = labels_compare(labels, texts[first], texts[place]) ? place : first;
        places[names_find(&labels->index, texts[place])] = first;
    }
    for (int32_t *code = labels->codes; code < labels->codes + labels->rows; code++)
        *code = *code == NO_LABEL ? NO_LABEL : places[*code];
    free(places);
    return 0;
}

void labels_free(Labels *labels)
{
    starling_error ignored;
    names_close(&labels->index, 0, &ignored);
    allocations_free(&labels->memory);
    free(labels->codes);
    free((void *)labels->texts);
    *labels = (Labels){0};
}
