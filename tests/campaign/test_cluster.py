"""Campaigns on a real Dask cluster, whose workers are processes on this machine."""

import os
import signal
import threading
import time

from distributed import Client, LocalCluster

import rctheory as rc


def test_a_cluster_that_loses_a_worker_gives_the_same_results():
    arguments = ("rademacher", 4, 3_000_000)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster, set_as_default=False) as watcher,
    ):
        pids, killed, finished = watcher.run(os.getpid), [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not finished.is_set():
                if busy := [address for address, tasks in watcher.processing().items() if tasks]:
                    os.kill(pids[busy[0]], getattr(signal, "SIGKILL", signal.SIGTERM))
                    killed.append(busy[0])
                time.sleep(0.05)

        (killer := threading.Thread(target=kill_a_busy_worker)).start()
        try:
            on_cluster = rc.estimate(*arguments, scheduler=cluster.scheduler_address)
        finally:
            finished.set()
            killer.join()
        assert killed
        assert killed[0] not in watcher.nthreads()
        report = rc.verify(effort="quick", only=["takens", "power"], scheduler=cluster.scheduler_address)
    assert on_cluster == rc.estimate(*arguments, jobs=1)
    assert report == rc.verify(effort="quick", only=["takens", "power"], jobs=1)
