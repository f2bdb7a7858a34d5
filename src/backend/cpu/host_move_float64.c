typedef double real;
#define HOST_MOVE host_move_float64
#include "backend/cpu/host_move_body.h"
