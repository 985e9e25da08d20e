#!/bin/sh
# late.sh SECONDS PROGRAM: runs the program, but in rank 3 only after a delay, as a slow disk might.
[ "$SLURM_PROCID" != 3 ] || sleep "$1"
exec "$2"
