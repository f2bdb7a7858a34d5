/* The steps of source_generate that have files of their own. */
#ifndef STARLING_COMPILE_DEFINITIONS_H
#define STARLING_COMPILE_DEFINITIONS_H

#include "compile/cost_file/cost_file.h"
#include "compile/source.h"

/* Writes the definitions of `generated` and completes its layout. Call it after the code has been
 * generated, which chooses the `fields`. The limits on data that it checks keep the products of
 * sizes in every plan and launch far within 64 bits. */
int definitions_write(const Cost *cost, const Fields *fields, GeneratedSource *generated,
                      starling_error *error);

/* Generates the constraints of `scope`'s cost, and lists their relations in `generated`.
 * Expressions go at the end of the generated code, ahead of the user's macros. Calls of the user's
 * functions go at the end of `file`'s code. */
int constraints_to_c(Scope scope, const CostFile *file, GeneratedSource *generated,
                     starling_error *error);

/* The same for its objectives, if it has several. */
int objectives_to_c(const Scope *scope, const CostFile *file, GeneratedSource *generated,
                    starling_error *error);

#endif
