/* Files that hold more than one table, or a table among other things. */
#ifndef STARLING_DATA_TEXT_BLOCKS_H
#define STARLING_DATA_TEXT_BLOCKS_H

#include "data/text/table.h"

/* Call this after a line has been refused for not fitting `table`, of which it needs only the input
 * and the delimiter. It adds to the message in `error` the keys that choose lines, and the lines
 * where the file seems to have tables. If it has only one, that becomes the table's
 * `likely_lines`. Returns the error's status. */
int blocks_advise(Table *table, starling_error *error);

/* As blocks_advise, for an error that may have other causes: it adds nothing unless the file seems
 * to have several tables. */
int blocks_advise_if_several(const Table *table, starling_error *error);

/* Whether blocks_check is needed even without comments among the rows: a repeated header would be
 * read as numbers. */
bool blocks_could_hide_header(const Table *table);

/* Reads the table's lines again, and fails if a second block starts among them. A comment that
 * heads one is allowed if the job gives "last_line". */
int blocks_check(const Table *table, starling_error *error);

/* Fails if the file, whose first lines are in `head`, is in Octave's text format and holds more
 * than one plain matrix. Sets `*is_octave`. */
int blocks_check_octave(const Window *head, bool *is_octave, starling_error *error);

#endif
