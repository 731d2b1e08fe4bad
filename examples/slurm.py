"""Run a study on a SLURM cluster: `python slurm.py study.toml results`.

Start it on a node that can submit jobs and that the compute nodes can reach. It needs
dask-jobqueue and cryptography, and the compute nodes need this Python environment and your home
folder, for the certificates. Set the queue and the limits.
"""

import sys

from dask_jobqueue import SLURMCluster

from qurious.workflows.studies import Study

if __name__ == "__main__":
    file, out = sys.argv[1:]
    study = Study.from_toml(file)
    with SLURMCluster(
        queue="compute",
        cores=16,
        processes=16,  # one thread each, as a run mostly holds Python's lock
        memory="32GB",
        walltime="01:00:00",
        # Workers retire before SLURM kills them, and new jobs take their place.
        worker_extra_args=["--lifetime", "55m", "--lifetime-stagger", "4m"],
        # Dask runs any code that it is sent: temporary certificates keep other users out.
        security=True,
        shared_temp_directory="~",
        scheduler_options={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        cluster.adapt(maximum_jobs=8)
        result = study.run(out, scheduler=cluster)
    print(result.differences.to_string())
    sys.exit(1 if result.failures else 0)
