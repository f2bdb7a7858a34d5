typedef float real;
#define HOST_MOVE host_move_float32
#include "device/host_move_body.h"
