/*
 * Slurm's build makes a header of this name. Here the number comes from configure, which reads it
 * from the source: Slurm loads a plugin only if it matches its own to the last digit.
 */
#ifndef DCONN_SLURM_VERSION_H
#define DCONN_SLURM_VERSION_H

#define SLURM_VERSION_NUMBER DCONN_SLURM_VERSION
#define SLURM_VERSION_NUM(major, minor, micro) ((major)*0x10000 + (minor)*0x100 + (micro))

#endif
