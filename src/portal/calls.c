#include "portal/portal.h"
