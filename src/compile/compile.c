/* Compiles through the cache, and adds hints to a compiler's errors. */
#include "compile/compile.h"

#include "base/hash.h"
#include "compile/derivatives.h"
#include "compile/products/products.h"
#include "compile/toolchain/cache.h"

#include <string.h>

enum { LONGEST_LOG = 6000 };

static int report(const GeneratedSource *generated, Target target, const Text *log,
                  starling_error *error)
{
    const char *hint =
        strstr(log->data, "has no member") ? text_string(&generated->hint)
        : strstr(log->data, "<stdio.h>") || strstr(log->data, "<stdlib.h>")
            ? "A cost has no standard library but the maths functions, whatever it includes."
        : strstr(log->data, "needs_an_array")
            ? "interp1, linear, bilinear, trilinear and SHAPE need an array, since a pointer has "
              "no length. A function's parameter is a pointer: name the table in the function, or "
              "use a macro."
        : strstr(log->data, "subscript is not an integer") ||
                strstr(log->data, "must have integral")
            ? "A text table's columns are real, so an index needs a cast, as in w[(int)row->n]."
            : "";
    size_t length = log->length;
    while (length && strchr("\n ", log->data[length - 1]))
        length--;
    return BAD_INPUT(error, "the cost does not compile for the %s:\n%.*s%s%s",
                     target.processor == PROCESSOR_GPU ? "GPU" : "CPU",
                     length < LONGEST_LOG ? (int)length : LONGEST_LOG, log->data, *hint ? "\n" : "",
                     hint);
}

int compile(const GeneratedSource *generated, Target target, Text *binary, starling_error *error)
{
    const Compiler *compiler =
        target.processor == PROCESSOR_GPU ? &NVRTC_COMPILER : &SYSTEM_COMPILER;
    Text source = {0}, key = {0}, log = {0};
    int status = source_assemble(generated, target, &source, error);
    if (!status)
        status = compiler->identify(generated, target, &key, error);
    text_add(&key, text_string(&source));
    if (!status)
        status = text_status(&key, error);
    if (!status && !cache_find(&key, binary)) {
        status = compiler->build(generated, target, &source, binary, &log, error);
        if (!status)
            cache_store(&key, binary);
        else if (log.length)
            status = report(generated, target, &log, error);
    }
    text_free(&log);
    text_free(&key);
    text_free(&source);
    return status;
}

bool compile_with_less(GeneratedSource *generated)
{
    if (generated->layout.products.length)
        products_drop(generated, "the compiler refused the rewritten term");
    else if (generated->layout.derivatives.has_gradient)
        derivatives_drop(generated, DERIVATIVES_REFUSED);
    else
        return false;
    return true;
}

/* A GPU's strips are others then, even where it scans with the written term. */
static bool is_rewritten(const Layout *layout, Target target)
{
    return target.processor == PROCESSOR_GPU ? layout->products.length
                                             : tuning_for(layout, target).uses_products;
}

int compile_arithmetic(const GeneratedSource *generated, Target target, uint64_t *hash,
                       starling_error *error)
{
    Text identity = {0};
    int version = 0;
    int status = target.processor == PROCESSOR_GPU
                     ? nvrtc_version(target, &version, error)
                     : SYSTEM_COMPILER.identify(generated, target, &identity, error);
    text_format(&identity, "%d %d", target.architecture, version);
    if (is_rewritten(&generated->layout, target))
        text_add(&identity,
                 generated->layout.products.avoids_tensor_cores ? " plain products" : " products");
    status = status ? status : text_status(&identity, error);
    *hash = hash_bytes(0, identity.data, identity.length);
    text_free(&identity);
    return status;
}
