#include "compile/work.h"

#include "compile/tracer/tracer.h"

int work_count(const Cost *cost, const GeneratedSource *generated, Work *work,
               starling_error *error)
{
    *work = (Work){.is_partial = true};
    if (generated->layout.is_custom)
        return 0;
    TraceableCode traceable = {0};
    Tape tape = {0};
    Text obstacle = {0};
    int status = traceable_open(&traceable, cost, generated, "", error);
    if (!status)
        status =
            trace_function(&traceable, generated->layout.has_rows ? TRACED_TERMS : TRACED_OBJECTIVE,
                           &tape, &obstacle, error);
    *work = (Work){tape_operations(&tape), obstacle.length > 0};
    text_free(&obstacle);
    tape_free(&tape);
    traceable_close(&traceable);
    return status;
}
