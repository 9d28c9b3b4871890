import logging

import pytest

import facemend.files
from facemend.errors import printable

NAME, SHOWN = "a\x1b]0;x\x07\n\x9b\u202e\udcff.jpg", r"a\x1b]0;x\x07\n\x9b\u202e\udcff.jpg"


def test_errors_and_warnings_show_the_codes_in_a_name_as_text(caplog):
    with pytest.raises(facemend.FacemendError) as raised:
        facemend.restore(NAME)
    assert SHOWN in str(raised.value)
    logging.getLogger("facemend").warning("%s is 100%% lost", NAME)
    assert caplog.messages == [f"{SHOWN} is 100% lost"]


def test_ordinary_names_are_left_alone():
    name = "旅行\u3000été/Screenshot at 9.41\u202fAM 50% \\.png"
    assert printable(name) == name
