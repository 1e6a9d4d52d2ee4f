/* submit.h - submitting a job, for a handler that makes up the Submission itself. */
#ifndef API_RESOURCES_SUBMIT_H
#define API_RESOURCES_SUBMIT_H

#include "api/handler.h"

/* The request's body is a Submission, and the answer is Submitted. */
api_fn submit_job;

#endif
