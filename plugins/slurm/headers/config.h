/* Slurm's headers include the config.h of its own build. What we read of them needs none of it. */
