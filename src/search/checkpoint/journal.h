/* The calls of a slow cost that have ended since about the checkpoint, in a file beside it. A
 * resume takes their values from there, and does not make them again. docs/reliability.md has the
 * format.
 */
#ifndef STARLING_SEARCH_CHECKPOINT_JOURNAL_H
#define STARLING_SEARCH_CHECKPOINT_JOURNAL_H

#include "base/text.h"

#include <stdio.h>

/* Start from {0}. */
typedef struct Journal {
    char *path;
    uint64_t key;        /* of the search, which each record's checksum begins from */
    size_t number_bytes; /* of a call's point and values */
    FILE *file;          /* NULL until a record is written */
    Text unwritten;
} Journal;

/* `facts` identify the search. It makes no file yet, and removes an earlier one unless the search
 * `resumes`. Close the journal even if this fails. */
int journal_open(Journal *journal, const char *checkpoint_path, const Text *facts, bool resumes,
                 size_t number_bytes, starling_error *error);
void journal_close(Journal *journal);

/* Keeps only the calls that ended when the search had made at least so many `evaluations`. Appends
 * the numbers of each to `kept`, unless that is NULL. */
int journal_trim(Journal *journal, int64_t evaluations, Text *kept, starling_error *error);

/* A failure is written only with the next success. The signal that ends a job, or a fault that ends
 * the run, may make calls fail that a resume should make again. */
int journal_add(Journal *journal, int64_t evaluations, const double *numbers, bool has_failed,
                starling_error *error);

#endif
