"""Photos, masks, landmarks and video on disk. Import from the modules: this loads none of them."""

import logging

from facemend.errors import printable


def _escape(record: logging.LogRecord) -> bool:
    """Warnings name files, and a name may hold codes that a terminal would act on."""
    record.msg, record.args = printable(record.getMessage()), ()
    return True


logging.getLogger("facemend").addFilter(_escape)
