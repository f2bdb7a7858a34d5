typedef double real;
#define HOST_MOVE host_move_float64
#include "device/host_move_body.h"
