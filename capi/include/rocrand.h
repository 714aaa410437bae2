/* Where programs written for early ROCm releases look. */
#include "rocrand/rocrand.h"
