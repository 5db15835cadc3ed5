#!/bin/bash
# From the repository, with its environment active: sbatch docs/run.sbatch
#SBATCH --job-name=kneeoa
#SBATCH --time=24:00:00
#SBATCH --cpus-per-task=16
#SBATCH --mem=128G
#SBATCH --gres=gpu:1
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120

export HF_HUB_OFFLINE=1  # after `kneeoa fetch`
trap 'scontrol requeue "$SLURM_JOB_ID"' USR1
dvc repro &
wait $!
