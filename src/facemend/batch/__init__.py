"""Many files: planning the jobs, running them on cores or a cluster, and reporting each.

Only `work` loads NumPy, so a process that hands its jobs to others starts quickly.
"""

from facemend.batch.records import Record
from facemend.batch.run import Batch, detect_many, restore_many

__all__ = ["Batch", "Record", "detect_many", "restore_many"]
