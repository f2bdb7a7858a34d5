/* The operators and functions of expressions. */
#ifndef STARLING_COMPILE_EXPRESSION_OPERATIONS_H
#define STARLING_COMPILE_EXPRESSION_OPERATIONS_H

enum {
    IS_INFIX = 1,
    IS_COMPARISON = 2,
    KEEPS_INTEGERS = 4, /* it gives an integer for integers, which is worked out exactly */
    KEEPS_SCALE = 8,    /* its result is about as large as its largest operand */
    MAY_DROP_NAN = 16   /* its result can be a number though an operand is NaN */
};

typedef struct Operation {
    const char *name;
    const char *in_c; /* NULL if the parser makes it of other operations */
    int arguments;    /* 0 for two or more, which are taken in pairs */
    int traits;
    double (*of_one)(double);
    double (*of_two)(double, double);
    int tables; /* that come before the arguments, each with an axis for each argument */
} Operation;

/* The functions, and then the operators. Those of one operand are "-x", "!x" and "1/x". It ends
 * with a NULL name. */
extern const Operation OPERATIONS[];

/* The operation called `name`, or NULL. */
const Operation *operation_find(const char *name);

#endif
