/*
 * Keeps UCX's warnings and errors out of the job's output, where a failure gets one line of ours.
 * With UCX_LOG_LEVEL set they are printed as usual, and so are those of UCX's other users in the
 * process.
 */
#ifndef DCONN_UCX_LOG_H
#define DCONN_UCX_LOG_H

/* Bracket this thread's calls into UCX. They do not nest. */
void log_capture_begin(void);
void log_capture_end(void);
/* The first error since this thread's capture began, else `otherwise`. */
const char *log_first_error(const char *otherwise);

#endif
