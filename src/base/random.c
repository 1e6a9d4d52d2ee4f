#include "base/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void random_fill(void *bytes, size_t length)
{
    if (getentropy(bytes, length) < 0) {
        perror("drover: cannot get random bytes");
        abort();
    }
}
