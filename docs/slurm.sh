#!/bin/bash
# One run over several nodes: sbatch --nodes=4 --cpus-per-task=32 slurm.sh boards=15x15x5 matchups=expert-vs-mcts
#SBATCH --ntasks-per-node=1
set -eu
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_USAGE_STATS_REPORT_URL=disabled: RAY_worker_niceness=0 RAY_worker_oom_score_adjustment=0
head=$(hostname) port=$((20000 + SLURM_JOB_ID % 10000))
node=(ray start --block --disable-usage-stats --min-worker-port=0 --max-worker-port=0 --object-store-memory=500000000)

"${node[@]}" --head --port=$port --num-cpus=0 --include-dashboard=false &
until (: <"/dev/tcp/$head/$port") 2>/dev/null; do kill -0 $! && sleep 1 || exit; done
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:=1}" "${node[@]}" --address="$head:$port" --num-cpus="$SLURM_CPUS_PER_TASK" &
mnk-sweep engine.address="$head:$port" "$@"  # when it ends, Slurm ends the rest
