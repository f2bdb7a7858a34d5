#!/bin/sh
# Prints a C file that holds the given files as text, for src/base/embedded.h.
set -eu
echo '#include "base/embedded.h"'
number=0
for file; do
    echo "static const char text${number}[] = {"
    od -An -v -td1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    number=$((number + 1))
done
echo 'const Embedded embedded_files[] = {'
number=0
for file; do
    case $file in
    */builtin/*) name=builtin/${file##*/} ;;
    kernels/*) name=$file ;;
    src/*) name=${file#src/} ;;
    *) name=${file##*/} ;;
    esac
    echo "{\"$name\", text$number},"
    number=$((number + 1))
done
echo '{0, 0}};'
echo "_Static_assert($number <= MOST_EMBEDDED, \"too many embedded files\");"
