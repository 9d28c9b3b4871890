"""Many files: planning the jobs, running them on cores or a cluster, and reporting each.

Workers leave finished files under temporary names. The process that planned the batch notes them
in its journal and only then gives them their names, so any run can be cut off and resumed.
Only `work` loads NumPy, so a process that hands its jobs to others starts quickly.
"""

from facemend.batch.many import detect_many, restore_many
from facemend.batch.records import Record
from facemend.batch.run import Batch

__all__ = ["Batch", "Record", "detect_many", "restore_many"]
