/* Reads past the state of `auto` in a checkpoint of format 1 or 2, whose search was another one. */
#ifndef STARLING_METHODS_AUTO_OLD_FORMAT_H
#define STARLING_METHODS_AUTO_OLD_FORMAT_H

#include "methods/method.h"

void old_format_skip(const MethodSetup *setup, Codec *codec);

#endif
