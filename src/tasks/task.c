#include "tasks/task.h"

double unused_array[1];
