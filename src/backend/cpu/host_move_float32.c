typedef float real;
#define HOST_MOVE host_move_float32
#include "backend/cpu/host_move_body.h"
